import { existsSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { PGlite } from "@electric-sql/pglite";
import { scratchFolder, textIn } from "./folders";
import { SERVE } from "./pool";
import { Running } from "./running";

/** Making an embedded database takes seconds, so the tests copy this one. `npm test` names a folder for both its runners. */
export default async function makeBlankDatabase() {
  const isOwn = !process.env.GLEANER_TEST_BLANK;
  const folder = (process.env.GLEANER_TEST_BLANK ||= scratchFolder());
  if (!existsSync(join(folder, "session-secret"))) await makeIn(folder);
  process.env.GLEANER_TEST_SESSION_SECRET = textIn(folder, "session-secret");
  return () => isOwn && rmSync(folder, { recursive: true, force: true });
}

async function makeIn(folder) {
  const portal = new Running([...SERVE, "--port", "0", "--data", folder, "--no-local-agent"]);
  await portal.says(/Gleaner is running/);
  await portal.kill();
  const database = await PGlite.create(join(folder, "database"));
  const { rows } = await database.query('SELECT "sessionSecret" FROM "Portal"');
  await database.close();
  writeFileSync(join(folder, "session-secret"), rows[0].sessionSecret);
}
