// What the steps that put files in a job's folder have in common.

import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { isConfined, quoted } from "@/lib/model";
import type { Cache, Requester } from "../cache/cache";
import type { StoredFile } from "../cache/checked-files";
import { InputsAhead } from "../cache/inputs-ahead";
import { codeOf, Unrunnable } from "../errors";
import { forEachAtOnce, pace } from "../pacing";
import type { Transfers } from "../portal/transfers";
import type { StepContext } from "./step";

const CLASHES = ["EEXIST", "ENOTDIR", "EISDIR", "ENAMETOOLONG"];
const FILES_AT_ONCE = 4;

/** The portal's files, by way of the cache. Each is fetched in the name of the attempt whose order lists it. */
export class JobFiles {
  readonly ahead = new InputsAhead();

  constructor(
    readonly cache: Cache,
    readonly transfers: Pick<Transfers, "download" | "downloadMicromamba" | "urlRequests">,
  ) {}

  /** For a step that asks the cache itself. */
  requesterFor({ id, signal }: StepContext): Requester {
    return { download: (hash, receiver) => this.transfers.download(id, hash, receiver, signal), signal };
  }

  async copy(attempt: StepContext, file: StoredFile & { executable: boolean }, path: string): Promise<void> {
    const mode = file.executable ? 0o755 : 0o644;
    const bytes = file.sizeBytes === 0 ? "" : this.ahead.find(file.hash);
    if (bytes !== undefined) return writeFileSync(path, bytes, { mode });
    await this.cache.copyFile(file, { path, mode }, this.requesterFor(attempt));
  }
}

/** Makes the folders that a path in the job's folder needs, and gives the full path. */
export async function makePlaceFor(work: string, path: string, isFolder: boolean): Promise<string> {
  if (!isConfined(path)) throw new Unrunnable(`The input ${quoted(path)} would lie outside the job's folder`);
  await pace();
  const folder = isFolder ? path : dirname(path);
  if (folder !== ".") mkdirSync(join(work, folder), { recursive: true });
  return join(work, path);
}

export function placeAll<Entry extends { path: string }>(
  entries: Entry[],
  signal: AbortSignal,
  place: (entry: Entry) => Promise<void>,
): Promise<void> {
  return forEachAtOnce(FILES_AT_ONCE, entries, signal, (entry) =>
    place(entry).catch((error: unknown) => {
      throw namingClash(error, entry.path);
    }),
  );
}

function namingClash(error: unknown, path: string): unknown {
  if (!CLASHES.includes(codeOf(error) ?? "")) return error;
  return new Unrunnable(`The input ${quoted(path)} clashes with another, or its name is too long`);
}
