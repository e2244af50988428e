import { mkdir, utimes } from "node:fs/promises";
import { dirname, join } from "node:path";
import pLimit from "p-limit";
import { type FileEntry, isConfined, quoted } from "@/lib/model";
import type { Cache, Fetch } from "./cache";
import { codeOf, Unrunnable } from "./errors";

/** What was put in the job's folder, so that it can be told from what the job made. */
export interface Staged {
  /** The size of each input. A folder has none. */
  inputs: Map<string, number | undefined>;
  /** Every input was given this time, which lies in the past so that even an instant change shows. */
  modifiedMs: number;
}

const CLASHES = ["EEXIST", "ENOTDIR", "EISDIR", "ENAMETOOLONG"];

export async function stage(
  work: string,
  inputs: FileEntry[],
  cache: Cache,
  fetchOf: (hash: string) => Fetch,
): Promise<Staged> {
  const modified = new Date((Math.floor(Date.now() / 2_000) - 2) * 2_000);
  const place = async (entry: FileEntry): Promise<void> => {
    if (!isConfined(entry.path))
      throw new Unrunnable(`The input ${quoted(entry.path)} would lie outside the job's folder`);
    const path = join(work, entry.path);
    await mkdir(entry.kind === "folder" ? path : dirname(path), { recursive: true });
    if (entry.kind === "folder") return;
    await cache.copyTo(path, entry.executable ? 0o755 : 0o644, entry, fetchOf(entry.hash));
    await utimes(path, modified, modified);
  };
  // All are waited for, so that none is still being written when the folder is removed.
  const inTurn = pLimit(4);
  const outcomes = await Promise.allSettled(inputs.map((entry) => inTurn(place, entry)));
  for (const [position, outcome] of outcomes.entries()) {
    if (outcome.status === "fulfilled") continue;
    const clashes = CLASHES.includes(codeOf(outcome.reason) ?? "");
    throw clashes
      ? new Unrunnable(
          `The input ${quoted(inputs[position]?.path ?? "")} clashes with another, or its name is too long`,
        )
      : outcome.reason;
  }
  return {
    inputs: new Map(inputs.map((entry) => [entry.path, entry.kind === "file" ? entry.sizeBytes : undefined])),
    modifiedMs: modified.getTime(),
  };
}
