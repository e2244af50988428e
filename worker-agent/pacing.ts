// A call on a small file takes microseconds, and handing it to the thread pool costs several times that. So such calls
// are made directly, and a long run of them stops now and then for the tick, on which the owner's return depends.

import type { Stats } from "node:fs";
import { setImmediate as nextTurn } from "node:timers/promises";

/** A larger file is read, written and removed on the thread pool. */
export const SMALL_FILE_BYTES = 64 * 1024;

const LONGEST_RUN_MS = 5;

let runningSince: number | undefined;

/** To be awaited before each step of a loop of direct calls. */
export function pace(): Promise<void> | undefined {
  if (runningSince !== undefined)
    return performance.now() - runningSince > LONGEST_RUN_MS ? nextTurn().then(pace) : undefined;
  runningSince = performance.now();
  setImmediate(() => (runningSince = undefined));
  return undefined;
}

/** One block of a folder holds about a hundred names, which is few enough to list directly. */
export const isSmallFolder = ({ size }: Stats): boolean => size <= 4_096;

/** After a failure it begins no more, but waits for those under way, so that none is still writing when it has thrown. */
export async function forEachAtOnce<Item>(
  atOnce: number,
  items: Item[],
  signal: AbortSignal,
  work: (item: Item) => Promise<void>,
): Promise<void> {
  const failures: unknown[] = [];
  const left = items.values();
  const workOn = async (): Promise<void> => {
    for (const item of left) {
      if (failures.length > 0 || signal.aborted) return;
      await work(item).catch((error: unknown) => failures.push(error));
    }
  };
  await Promise.all(Array.from({ length: atOnce }, workOn));
  if (failures.length > 0) throw failures[0];
  signal.throwIfAborted();
}
