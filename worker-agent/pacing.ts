// A call on a small file takes microseconds, and handing it to the thread pool costs several times that. So such calls
// are made directly, and a long run of them stops now and then for the tick, on which the owner's return depends.

import { setImmediate as nextTurn } from "node:timers/promises";

/** A larger file is read, written and removed on the thread pool. */
export const SMALL_FILE_BYTES = 64 * 1024;

const LONGEST_RUN_MS = 5;

let runningSince: number | undefined;

/** To be awaited before each step of a loop of direct calls. */
export async function pace(): Promise<void> {
  while (runningSince !== undefined && performance.now() - runningSince > LONGEST_RUN_MS) await nextTurn();
  if (runningSince !== undefined) return;
  runningSince = performance.now();
  setImmediate(() => (runningSince = undefined));
}
