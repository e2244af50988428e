// PGlite, with what it lacks to be trusted as a server is.

import { fsyncSync } from "node:fs";
import { PGlite, type QueryOptions, type Results, types } from "@electric-sql/pglite";
import { NodeFS } from "@electric-sql/pglite/nodefs";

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

const SETTINGS = [
  "fsync=on",
  "wal_sync_method=fsync",
  // A tenth of the usual sample, since everything waits for ANALYZE.
  "default_statistics_target=10",
  // PGlite fills all of these buffers with zeros as it starts, so the usual 128 MB are resident even for an empty pool.
  // The system caches the same files, in memory that it can take back.
  "shared_buffers=16MB",
  // What goes with the usual size. With less, a large commit would write its log in many small pieces.
  "wal_buffers=4MB",
];
const START_PARAMS = [
  ...PGlite.defaultStartParams.filter((flag) => flag !== "-F"),
  ...SETTINGS.flatMap((setting) => ["-c", setting]),
];

/** By WASI's numbers, which are not the system's. */
const FILE_ERRORS: Partial<Record<number, string>> = {
  2: "permission denied",
  19: "disk quota exceeded",
  29: "input/output error",
  51: "no space left on device",
  63: "operation not permitted",
  69: "read-only file system",
};

/** When PostgreSQL gives up during its start, only its log says why. */
const FATAL_MESSAGE = /\b(?:FATAL|PANIC): +(.+)/;

/** PGlite's file system throws a bare object with a number. */
function causeOf(thrown: unknown): string {
  if (thrown instanceof Error) return thrown.message;
  return FILE_ERRORS[(thrown as { errno?: number }).errno ?? 0] ?? JSON.stringify(thrown);
}

/** After an error that would end a server's process, PGlite carries on: it gives no rows, or never returns. */
export class Embedded extends PGlite {
  /** Once set, every call fails with it. */
  crash: Error | undefined;

  /** A draft is synced once, by its maker, when it is whole. */
  static async open(folder: string, { isDraft = false } = {}): Promise<Embedded> {
    let fatalMessage: string | undefined;
    const pglite = new Embedded({
      ...(isDraft ? { dataDir: folder } : { fs: new DurableFS(folder), startParams: START_PARAMS }),
      onStderr(line) {
        fatalMessage ??= FATAL_MESSAGE.exec(line)?.[1];
        return false;
      },
    });
    await pglite.waitReady.catch((error: unknown) => {
      throw new Error(`The embedded database cannot use ${folder}: ${fatalMessage ?? causeOf(error)}`);
    });
    return pglite;
  }

  /** Prisma's adapter would read bytes one by one, which takes longer than the query that has found them. */
  override query<Row>(statement: string, parameters?: unknown[], options?: QueryOptions): Promise<Results<Row>> {
    const parsers = { ...options?.parsers, [types.BYTEA]: (hex: string) => Buffer.from(hex.slice(2), "hex") };
    return super.query(statement, parameters, { ...options, parsers });
  }

  override async execProtocolStream(
    ...args: Parameters<PGlite["execProtocolStream"]>
  ): ReturnType<PGlite["execProtocolStream"]> {
    if (this.crash) throw this.crash;
    try {
      return await super.execProtocolStream(...args);
    } catch (error) {
      const { severity, message } = error as Error & { severity?: string };
      if (severity === "PANIC" || severity === "FATAL")
        this.crash = new Error(`The embedded database has stopped: ${message}`);
      throw this.crash ?? error;
    }
  }

  /** A database that has crashed must write nothing more, and recovers from its log when it is next opened. */
  override async close(): Promise<void> {
    if (!this.closed && !this.crash) await super.close();
  }
}
