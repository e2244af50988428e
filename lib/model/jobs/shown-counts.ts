import type { BatchRecord } from "../records";

/** To a user, a job that waits in line on a machine is not running yet. */
export function shownCountsOf({ counts, memo: { sentAhead = 0 } }: BatchRecord): BatchRecord["counts"] {
  return { ...counts, active: counts.active - sentAhead, queued: counts.queued + sentAhead };
}
