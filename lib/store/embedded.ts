import { closeSync, existsSync, fsyncSync, mkdirSync, openSync, renameSync, rmSync } from "node:fs";
import { open, readdir } from "node:fs/promises";
import { dirname, join } from "node:path";
import { PGlite } from "@electric-sql/pglite";
import { NodeFS } from "@electric-sql/pglite/nodefs";
import { tryLock } from "fs-native-extensions";
import pLimit from "p-limit";
import { PrismaPGlite } from "pglite-prisma-adapter";
import type { Database } from "./database";
import { PrismaClient } from "./generated/client";
import { migrate } from "./migrate";

interface Emscripten {
  NODEFS: { stream_ops: { fsync?: (stream: { nfd?: number }) => number } };
}

/** As shipped, PGlite never calls fsync, and neither does the file system under it. */
class DurableFS extends NodeFS {
  override async init(...args: Parameters<NodeFS["init"]>): ReturnType<NodeFS["init"]> {
    const { emscriptenOpts } = await super.init(...args);
    const addFsync = (module: unknown): void => {
      (module as Emscripten).NODEFS.stream_ops.fsync = ({ nfd }) => {
        if (nfd !== undefined) fsyncSync(nfd); // A folder has no descriptor here.
        return 0;
      };
    };
    return { emscriptenOpts: { ...emscriptenOpts, preRun: [...(emscriptenOpts.preRun ?? []), addFsync] } };
  }
}

const DURABLE = [
  ...PGlite.defaultStartParams.filter((flag) => flag !== "-F"),
  "-c",
  "fsync=on",
  "-c",
  "wal_sync_method=fsync",
];

export async function openEmbedded(folder: string, migrations: string): Promise<Database> {
  const lock = lockFolder(folder);
  if (!existsSync(folder)) await create(folder);
  const pglite = await PGlite.create({ fs: new DurableFS(folder), startParams: DURABLE });
  await migrate(pglite, migrations).catch(async (error: unknown) => {
    await pglite.close();
    closeSync(lock);
    throw error;
  });
  const prisma = new PrismaClient({ adapter: new PrismaPGlite(pglite) });
  return {
    prisma,
    // PGlite has no background processes, so left alone its tables and its log only grow.
    async upkeep() {
      await pglite.exec("VACUUM (ANALYZE)");
      await pglite.exec("CHECKPOINT");
    },
    async close() {
      await prisma.$disconnect();
      if (!pglite.closed) await pglite.close();
      closeSync(lock);
    },
  };
}

/** PGlite takes no lock, and two of them on one folder lose rows. The system frees this one however the process ends. */
function lockFolder(folder: string): number {
  mkdirSync(dirname(folder), { recursive: true });
  const lock = openSync(`${folder}.lock`, "a+");
  if (tryLock(lock)) return lock;
  closeSync(lock);
  throw new Error(
    `Another portal is already using ${dirname(folder)}. Stop it, or give this one a folder of its own with --data.`,
  );
}

/** Made aside and then moved, so that a crash cannot leave half a database. */
async function create(folder: string): Promise<void> {
  const draft = `${folder}.new`;
  rmSync(draft, { recursive: true, force: true });
  await (await PGlite.create(draft)).close();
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
