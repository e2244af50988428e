import type { Instant, JobState, RowlessStatus, Target } from "@/lib/model";
import { abort } from "./attempts";
import { materialise, moveJob, moveRowless, stateAt } from "./jobs";
import type { Pool } from "./pool";
import { remember } from "./safeguards/watch";

/** A batch, one of its jobs, or several. */
export interface Selection extends Target {
  indices?: number[];
}

/** A person's hold, release or cancellation. */
export interface Steering {
  target: Selection;
  by: string;
  reason?: string;
}

/** A reason of the user's own is signed as HTCondor signs it. */
export const reasonFor = (done: string, { by, reason }: Steering): string =>
  reason ? `${reason} (by user ${by})` : `${done} by ${by}`;

/** Moves those of the selected jobs that are in one of the states `from`. Gives their number. */
export function steer(
  pool: Pool,
  { batchId, index, indices: several }: Selection,
  from: JobState[],
  to: RowlessStatus,
  now: Instant,
  cause = "",
): number {
  const batch = pool.batches.get(batchId);
  if (!batch) return 0;
  const isChosen = (state: JobState | undefined): boolean => state !== undefined && from.includes(state);
  const chosen = index === undefined ? several && [...new Set(several)] : [index];
  const rowless = !chosen && isChosen(batch.record.rowless.state) ? batch.rowless.size : 0;
  if (rowless > 0) moveRowless(pool, batch, to, now, cause);
  const jobs = (chosen ?? [...batch.jobs.keys()])
    .filter((each) => isChosen(stateAt(batch, each)))
    .flatMap((each) => materialise(pool, batch, each) ?? []);
  for (const job of jobs) {
    if (to.state === "queued") job.record.faults = 0;
    else abort(pool, job, to.reason, now);
    moveJob(pool, job, to, now, cause);
  }
  if (to.state === "queued" && rowless + jobs.length > 0) remember(pool, batch, { waitingSince: now });
  return rowless + jobs.length;
}
