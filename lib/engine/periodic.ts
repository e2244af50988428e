import { type AdTexts, type Context, isTrue } from "@/lib/classad";
import {
  HOLD_CODES,
  type Instant,
  isOpen,
  JobSettings,
  jobValue,
  type JobView,
  OPEN_STATES,
  rowlessRecord,
  type RowlessStatus,
} from "@/lib/model";
import { policyHold, whyTrue } from "./exit-policy";
import { moveRowless } from "./jobs";
import { Pool } from "./pool";
import { viewOf } from "./queueing";
import type { Batch, Job } from "./state";
import { steer } from "./steer";

const KEYS = ["periodic_hold", "periodic_release", "periodic_remove", "periodic_vacate"].flatMap((key) => [
  key,
  `my.${key.replace("_", "")}`,
]);

/** Jobs looked at in one tick, so that a million of them slow only their own policy. */
const JOBS_PER_TICK = 2_000;

const hasPeriodicEdit = (edits: AdTexts): boolean => Object.keys(edits).some((name) => name.startsWith("Periodic"));

/** Carries on with the round of periodic expressions, or starts the next. */
export function sweepPeriodic(pool: Pool, now: Instant): void {
  pool.sweep ??= everyJob(pool);
  for (let count = 0; count < JOBS_PER_TICK; count++) {
    const next = pool.sweep.next();
    if (next.done) return void (pool.sweep = undefined);
    next.value(now);
  }
}

/** The pool changes between one step and the next, so each step looks afresh at what it is about. */
function* everyJob(pool: Pool): Generator<(now: Instant) => void> {
  for (const batch of pool.batches.values()) {
    const all = KEYS.some((key) => batch.plan.sets(key)) || hasPeriodicEdit(batch.record.edits);
    for (const job of batch.jobs.values())
      if (all || hasPeriodicEdit(job.record.edits)) yield (now) => applyToJob(pool, job, now);
    for (let from = 0; all && from < batch.record.size;)
      yield (now) => void (from = applyToRowless(pool, batch, from, now));
  }
}

type Action = { to: RowlessStatus; cause?: string } | { vacate: string };

function actionFor(job: JobView, context: Context): Action | undefined {
  const holds = (attribute: string): boolean => isTrue(jobValue(job, attribute, context));
  const { status } = job.record;
  if (!isOpen(status.state)) return undefined;
  if (status.state !== "held" && holds("PeriodicHold")) return { to: policyHold(job, "PeriodicHold", context) };
  // As in HTCondor, what a person has held only a person releases.
  if (status.state === "held" && status.code !== HOLD_CODES.byUser && holds("PeriodicRelease"))
    return { to: { state: "queued" }, cause: whyTrue(job, "PeriodicRelease") };
  if (holds("PeriodicRemove")) return { to: { state: "cancelled", reason: whyTrue(job, "PeriodicRemove") } };
  return status.state === "active" && holds("PeriodicVacate") ? { vacate: whyTrue(job, "PeriodicVacate") } : undefined;
}

function applyToJob(pool: Pool, job: Job, now: Instant): void {
  const action = actionFor(viewOf(job), pool.contextAt(now));
  if (action && "to" in action) steer(pool, job.record, OPEN_STATES, action.to, now, action.cause);
  else if (action && job.attempt)
    pool.tell(job.attempt.machine, { type: "vacate", id: job.attempt.id, reason: action.vacate });
}

/** Looks at the next run of jobs without rows that must fare alike. Gives the index to go on from. */
function applyToRowless(pool: Pool, batch: Batch, from: number, now: Instant): number {
  const { record, plan, rowless } = batch;
  const index = rowless.firstFrom(from);
  if (index === undefined || !isOpen(record.rowless.state)) return record.size;
  const actionOf = (settings: JobSettings): Action | undefined =>
    actionFor({ batch: record, settings, record: rowlessRecord(record, index) }, pool.contextAt(now));
  const [run] = plan.runs(actionOf, { from: index, to: record.size });
  if (!run?.value || !("to" in run.value)) return run?.to ?? record.size;

  const { to, cause } = run.value;
  const coversAll = index === rowless.first && rowless.firstFrom(run.to) === undefined;
  if (coversAll) moveRowless(pool, batch, to, now, cause);
  else steer(pool, { batchId: record.id, index }, OPEN_STATES, to, now, cause);
  return coversAll ? record.size : index + 1;
}
