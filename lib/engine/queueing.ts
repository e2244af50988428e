import { allowWork, type Value } from "@/lib/classad";
import { type Entry, outlineOf } from "@/lib/matchmaker";
import {
  awaitsImages,
  type BatchRecord,
  deferredUntil,
  type Instant,
  isRefusal,
  jobNumber,
  type JobSettings,
  jobValue,
  type JobView,
  ORDINARY_STEPS,
  type Plan,
  rowlessRecord,
  type Run,
  settingsOn,
} from "@/lib/model";
import { contained } from "./faults/contain";
import { recallLinesOf } from "./lines/recall";
import type { Pool } from "./pool";
import { currentRevisionOf, revisionAt, revisionOf } from "./revisions/lookup";
import type { Attempt, Batch, Job } from "./state";

export function viewOf(job: Job): JobView {
  const { batch, record } = job;
  return { batch: batch.record, settings: revisionOf(job).plan.job(record.index), record };
}

/** The open job that says most about a batch: one that waits, else one that is held, else one that runs. */
export function tellingJob(batch: Batch): JobView | undefined {
  const { record, rowless, jobs } = batch;
  const records = [...jobs.values()].map((job) => job.record);
  if (rowless.first !== undefined) records.push(rowlessRecord(record, rowless.first));
  const found = (["queued", "held", "active"] as const).flatMap(
    (state) => records.find(({ status }) => status.state === state) ?? [],
  )[0];
  return found && { batch: record, settings: revisionAt(batch, found.index).plan.job(found.index), record: found };
}

/** With what `$$()` stands for on the attempt's machine. */
export function settingsOfAttempt(pool: Pool, { job, machine, node }: Attempt, now: Instant): JobSettings {
  const view = viewOf(job);
  return machine.offer ? settingsOn(machine.offer.ad, view, pool.contextAt(now), node.number) : view.settings;
}

/** One of the job's attributes, or UNDEFINED if working it out has set the batch aside. */
export function quickValueOf(pool: Pool, job: Job, name: string, now: Instant): Value {
  return contained(pool, job.batch, ORDINARY_STEPS.glance, () => jobValue(viewOf(job), name, pool.contextAt(now)));
}

export type QueuePosition = Pick<Entry, "priority" | "outline" | "notBefore">;

export function queuePositionOf(pool: Pool, job: JobView): QueuePosition {
  return {
    priority: jobNumber(job, "JobPrio", { nowSeconds: 0 }) ?? 0,
    outline: outlineOf(job, pool.matchmaker.readByMachines),
    notBefore: awaitsImages(job.batch, job.settings.plan) ? Infinity : deferredUntil(job),
  };
}

export function rowlessQueuePosition(pool: Pool, batch: BatchRecord, settings: JobSettings): QueuePosition {
  return queuePositionOf(pool, { batch, settings, record: rowlessRecord(batch, settings.position.index) });
}

/** Never throws. A job that cannot be worked out is held before the next commit. */
export function enqueueJob(pool: Pool, job: Job): void {
  if (!pool.faultyBatches.has(job.batch)) contained(pool, job.batch, ORDINARY_STEPS.glance, () => addJob(pool, job));
}

function addJob(pool: Pool, job: Job, positionOf = (): QueuePosition => queuePositionOf(pool, viewOf(job))): void {
  const { batchId, index } = job.record;
  pool.faultyJobs.delete(job);
  try {
    pool.matchmaker.queue.add({ batchId, from: index, to: index + 1, ...positionOf() });
  } catch (error) {
    if (!isRefusal(error)) throw error;
    pool.faultyJobs.set(job, error.message);
  }
}

/** Puts the batch's queued jobs in the matchmaker's queue afresh. It never throws either. */
export function enqueueBatch(pool: Pool, batch: Batch): void {
  const { record, rowless, jobs } = batch;
  const { plan } = currentRevisionOf(batch);
  pool.matchmaker.queue.removeBatch(record.id);
  recallLinesOf(pool, batch);
  if (pool.faultyBatches.has(batch)) return;
  contained(pool, batch, ORDINARY_STEPS.batch, () => {
    for (const range of record.rowless.state === "queued" ? rowless.ranges() : []) {
      for (const { from, to, value } of plan.runs((settings) => rowlessQueuePosition(pool, record, settings), range)) {
        pool.matchmaker.queue.add({ batchId: record.id, from, to, ...value });
      }
    }
    const positionOf = sharingPositions(pool);
    for (const job of jobs.values()) {
      allowWork(ORDINARY_STEPS.glance);
      if (job.record.status.state === "queued") addJob(pool, job, () => positionOf(job));
    }
  });
}

/**
 * Works out a position once for neighbours that must have the same, as is done for jobs without rows. They must not if it
 * reads what has happened to a job, such as how often it has started.
 */
function sharingPositions(pool: Pool): (job: Job) => QueuePosition {
  const latest = new Map<Plan, Run<QueuePosition>>();
  return (job) => {
    const { index, edits, checkpoint, losses } = job.record;
    if (checkpoint || losses || Object.keys(edits).length > 0) return queuePositionOf(pool, viewOf(job));
    const { plan } = revisionOf(job);
    const known = latest.get(plan);
    if (known && known.from <= index && index < known.to) return known.value;
    const fieldsRead = new Set<string | symbol>();
    const record = new Proxy(job.record, {
      get: (target, field): unknown => (fieldsRead.add(field), Reflect.get(target, field)),
    });
    const read = (settings: JobSettings): QueuePosition =>
      queuePositionOf(pool, { batch: job.batch.record, settings, record });
    const [run] = plan.runs(read, { from: index, to: job.batch.record.size });
    if (!run) throw new RangeError(`Batch ${plan.batchId} has no job ${index}.`);
    if ([...fieldsRead].every((field) => field === "edits" || field === "checkpoint" || field === "losses"))
      latest.set(plan, run);
    return run.value;
  };
}
