// The agent waits far more than it computes, and V8's optimising compiler would cost it a tenth of its memory. But while it
// runs hundreds of jobs a second, that compiler saves a third of its CPU.

import { setFlagsFromString } from "node:v8";

const LEAST_JOBS = 100;
/** The count starts afresh after so long with no job. */
const QUIET_MS = 30_000;

let jobs = 0;
let quiet: NodeJS.Timeout | undefined;

export function saveMemory(): void {
  jobs = 0;
  for (const flag of ["--no-opt", "--optimize-for-size"]) setFlagsFromString(flag);
}

export function noteShortJob(): void {
  quiet = quiet?.refresh() ?? setTimeout(saveMemory, QUIET_MS).unref();
  if (++jobs === LEAST_JOBS) for (const flag of ["--opt", "--no-optimize-for-size"]) setFlagsFromString(flag);
}
