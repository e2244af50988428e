import { closeSync, existsSync, mkdirSync, openSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { open, readdir } from "node:fs/promises";
import { dirname, join } from "node:path";
import { tryLock } from "fs-native-extensions";
import pLimit from "p-limit";
import { PrismaPGlite } from "pglite-prisma-adapter";
import type { Database } from "./database";
import { PrismaClient } from "./generated/client";
import { type Applied, migrate, type Migration, migrationsAfter, type Sql } from "./migrate";
import { Embedded } from "./pglite";
import { preparedOnEmbedded } from "./prepared";
import { beginEpoch, type FilesFound, inspect, anotherPoolsFiles, type EpochRow } from "./epoch";
import { discardLog, upkeep } from "./upkeep";

export async function openEmbedded(folder: string, migrations: Migration[], files?: FilesFound): Promise<Database> {
  checkMigrationList(folder, migrations);
  if (files?.label && !existsSync(folder)) throw anotherPoolsFiles(files);
  const lock = lockFolder(folder);
  if (!existsSync(folder)) await createEmbedded(folder);
  const pglite = await Embedded.open(folder);
  const epochRow = await takeOver(pglite, folder, migrations, files).catch(async (error: unknown) => {
    await pglite.close();
    closeSync(lock);
    throw error;
  });
  const prisma = new PrismaClient({ adapter: new PrismaPGlite(pglite) });
  return {
    prisma,
    prepared: preparedOnEmbedded(pglite),
    epochRow,
    session: () =>
      Promise.resolve({
        query: (statement, parameters) => pglite.query(statement, parameters),
        exec: (script) => pglite.exec(script),
        end: () => pglite.exec("DISCARD TEMP").then(() => {}),
      }),
    heartbeat: () => (pglite.crash ? Promise.reject(pglite.crash) : Promise.resolve()),
    upkeep: () => upkeep(pglite, folder),
    discardLog: () => discardLog(pglite, folder),
    async close() {
      await prisma.$disconnect();
      await pglite.close();
      closeSync(lock);
    },
  };
}

/** Says whether it has made one. Files that belong to a pool get no new database, and `openEmbedded` says why. */
export async function createIfMissing(folder: string, files?: FilesFound): Promise<boolean> {
  if (files?.label || existsSync(folder)) return false;
  const lock = lockFolder(folder);
  try {
    if (!existsSync(folder)) await createEmbedded(folder);
  } finally {
    closeSync(lock);
  }
  return true;
}

async function takeOver(sql: Sql, folder: string, migrations: Migration[], files?: FilesFound): Promise<EpochRow> {
  const pending = await inspect(sql, migrations, files);
  if (pending.length > 0) writeMigrationList(folder, migrations);
  await migrate(sql, pending);
  return beginEpoch(sql);
}

/** Merely opening the database changes its files, so a newer version's is known by this list beside them. */
const listIn = (folder: string): string => join(folder, "gleaner-migrations.json");

function checkMigrationList(folder: string, migrations: Migration[]): void {
  if (!existsSync(listIn(folder))) return;
  migrationsAfter(JSON.parse(readFileSync(listIn(folder), "utf8")) as Applied[], migrations, "database");
}

export function writeMigrationList(folder: string, migrations: Migration[]): void {
  writeFileSync(`${listIn(folder)}.new`, JSON.stringify(migrations, ["name", "checksum"]), { flush: true });
  renameSync(`${listIn(folder)}.new`, listIn(folder));
}

/** PGlite takes no lock, and two of them on one folder lose rows. The system frees this one however the process ends. */
export function lockFolder(folder: string): number {
  mkdirSync(dirname(folder), { recursive: true });
  const lock = openSync(`${folder}.lock`, "a+");
  if (tryLock(lock)) return lock;
  closeSync(lock);
  throw new Error(
    `Another portal is already using ${dirname(folder)}. Stop it, or give this one a folder of its own with --data.`,
  );
}

/** Made aside and then moved, so that a crash cannot leave half a database. */
export async function createEmbedded(folder: string, fill?: (sql: Sql, draft: string) => Promise<void>): Promise<void> {
  const draft = `${folder}.new`;
  rmSync(draft, { recursive: true, force: true });
  const pglite = await Embedded.open(draft, { isDraft: true });
  try {
    await fill?.(pglite, draft);
  } catch (error) {
    await pglite.close().finally(() => rmSync(draft, { recursive: true }));
    throw error;
  }
  await pglite.close();
  const entries = await readdir(draft, { recursive: true, withFileTypes: true });
  await pLimit(16).map(
    entries.filter((entry) => entry.isFile()),
    async ({ parentPath, name }) => {
      const file = await open(join(parentPath, name), "r+");
      await file.sync().finally(() => file.close());
    },
  );
  renameSync(draft, folder);
}
