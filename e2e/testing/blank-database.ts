import { rmSync } from "node:fs";
import { join } from "node:path";
import { PGlite } from "@electric-sql/pglite";
import { scratchFolder } from "./folders";
import { SERVE } from "./pool";
import { Running } from "./running";

/** Making an embedded database takes seconds, so the tests copy this one. */
export default async function makeBlankDatabase() {
  const folder = (process.env.GLEANER_TEST_BLANK = scratchFolder());
  const portal = new Running([...SERVE, "--port", "0", "--data", folder, "--no-local-agent"]);
  await portal.says(/Gleaner is running/);
  await portal.kill();
  const database = await PGlite.create(join(folder, "database"));
  const { rows } = await database.query('SELECT "sessionSecret" FROM "Portal"');
  await database.close();
  process.env.GLEANER_TEST_SESSION_SECRET = rows[0].sessionSecret;
  return () => rmSync(folder, { recursive: true, force: true });
}
