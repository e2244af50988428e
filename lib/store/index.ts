import { once } from "node:events";
import { Worker } from "node:worker_threads";
import { wrap } from "comlink";
import nodeEndpoint from "comlink/dist/esm/node-adapter.mjs";
import type { Location } from "./database";
import type { Store } from "./operations";
import type { FilesFound } from "./epoch";

export type { StoredUser } from "./accounts";
export type { TermsKey } from "./batch-terms";
export type { StoredToken } from "./tokens";
export type { StoredOutput } from "./rows";
export type { Message } from "./failures";
export type { DumpHead } from "./dump";
export type { ListedMatlabRun } from "./matlab-runs";
export type { PurgeGroup } from "./purges";
export type { FilesFound, Location, Store };

// These run on the caller's thread, and bring a database's driver with them.
export const leadership = (): Promise<typeof import("./leadership")> => import("./leadership");
export const restoring = (): Promise<typeof import("./restore")> => import("./restore");

export interface StoreOptions {
  location: Location;
  /** The folder of Prisma's migrations. */
  migrations: string;
  files: FilesFound;
  /** The bundle of worker.ts. */
  workerFile: string;
  /** The thread has died, and no call to the store will be answered. */
  onFailure: (error: Error) => void;
}

/** Making an embedded database leaves hundreds of megabytes behind, so the thread that has done it is replaced. */
async function startWorker(file: string, workerData: unknown): Promise<Worker> {
  const worker = new Worker(file, { workerData });
  const [said] = (await once(worker, "message")) as ["ready" | "created"];
  if (said === "ready") return worker;
  await worker.terminate();
  return startWorker(file, workerData);
}

export async function openStore({
  location,
  migrations,
  files,
  workerFile,
  onFailure,
}: StoreOptions): Promise<{ store: Store; close: () => Promise<void> }> {
  const worker = await startWorker(workerFile, { location, migrations, files });
  worker.on("error", onFailure);
  const store = wrap<Store>(nodeEndpoint(worker));
  const close = async (): Promise<void> => {
    await store.close();
    await worker.terminate();
  };
  return { store, close };
}
export type { Stretch } from "./job-map";
export type { Run } from "./runs";
export type { SiteFigures } from "./pilots";
