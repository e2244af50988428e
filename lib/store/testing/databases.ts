import { cpSync, rmSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, onTestFinished } from "vitest";
import { ROOT, scratchFolder } from "@/e2e/testing/folders";
import { connect } from "../operations";

export const MIGRATIONS = join(ROOT, "prisma", "migrations");

/** Making an embedded database takes seconds, so a file's tests copy one, in a folder that is removed after them. */
export function embeddedDatabases() {
  const folder = scratchFolder();
  let copies = 0;
  beforeAll(async () => (await connect({ folder: join(folder, "blank") }, MIGRATIONS)).close());
  afterAll(() => rmSync(folder, { recursive: true }));

  async function newEmbedded() {
    const location = { folder: join(folder, String(++copies)) };
    cpSync(join(folder, "blank"), location.folder, { recursive: true });
    return location;
  }
  return { folder, newEmbedded };
}

export async function open(location) {
  const store = await connect(location, MIGRATIONS);
  onTestFinished(() => store.close());
  await store.createUser("amara", "user");
  return store;
}
