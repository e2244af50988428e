import { type BatchRecord, type Instant, invalid, type JobRecord, ORDINARY_STEPS } from "@/lib/model";
import { note } from "../events";
import { hasPartlySucceeded } from "../exit-policy";
import { contained } from "../faults/contain";
import { materialise, moveRowless, setStatus } from "../jobs";
import { Pool } from "../pool";
import { enqueueBatch, viewOf } from "../queueing";
import type { Batch, Job } from "../state";

export interface Rerun {
  /** The batch, which may have finished and so have left the pool. */
  batch: Batch;
  /** Finished jobs, as they were committed. */
  jobs: JobRecord[];
  /** Which of the jobs that were cancelled before they had rows go too. */
  rowless: "all" | number[];
}

/** Queues finished jobs again under their own indices, from the start. They keep their outputs until they succeed. */
export function onRerun(pool: Pool, rerun: Rerun, now: Instant): number {
  const { id, part } = rerun.batch.record;
  if (part) throw invalid(`Batch ${id} is part of workflow ${part.workflowId}. Rerun the workflow instead.`);
  const finished = finishedAmong(rerun);
  if (finished.count === 0) return 0;
  reopen(pool, rerun.batch, now);
  queueAgain(pool, rerun.batch, finished, now);
  return finished.count;
}

interface Finished {
  rows: JobRecord[];
  rowless: "all" | number[];
  count: number;
}

/** Leaves out the jobs that have been queued again since they were read. */
export function finishedAmong({ batch, jobs, rowless }: Rerun): Finished {
  const rows = jobs.filter(({ index }) => !batch.jobs.has(index));
  if (batch.record.rowless.state !== "cancelled") return { rows, rowless: [], count: rows.length };
  if (rowless === "all") return { rows, rowless, count: rows.length + batch.rowless.size };
  const chosen = [...new Set(rowless)].filter((index) => batch.rowless.has(index));
  return { rows, rowless: chosen, count: rows.length + chosen.length };
}

/** The time since it finished, if it has, is not part of its elapsed time. */
export function markUnfinished(record: BatchRecord, now: Instant): void {
  if (record.finishedAt === null) return;
  record.memo = { ...record.memo, dormantMs: (record.memo.dormantMs ?? 0) + Math.max(now - record.finishedAt, 0) };
  record.finishedAt = null;
}

/** Puts the batch back in the pool. What the safeguards and the forecasts made of its earlier runs no longer holds. */
export function reopen(pool: Pool, batch: Batch, now: Instant): void {
  const { record } = batch;
  markUnfinished(record, now);
  const { troubleMailed, pause, avoided, pace, earlierPace, outlastedSeconds, ...lasting } = record.memo;
  record.memo = { ...lasting, waitingSince: now };
  pool.softwareReviewAt = 0;
  batch.watch = undefined;
  pool.batches.set(record.id, batch);
}

/** Puts all the batch's queued jobs in the queue afresh. `prepare` may first change each finished job's record. */
export function queueAgain(
  pool: Pool,
  batch: Batch,
  { rows, rowless }: Finished,
  now: Instant,
  prepare?: (job: Job) => void,
): void {
  const revived = rowless === "all" ? [] : rowless.flatMap((index) => materialise(pool, batch, index) ?? []);
  for (const job of [...rows.map((row): Job => ({ record: row, batch, attempt: undefined })), ...revived]) {
    const keepsResult = hasResult(pool, job, now);
    Object.assign(job.record, { failures: 0, faults: 0, completions: 0, lastExit: null, keepsResult });
    batch.jobs.set(job.record.index, job);
    prepare?.(job);
    note(pool, job.record, { kind: "rerun" }, now);
    setStatus(pool, job, { state: "queued" }, now);
  }
  if (rowless !== "all" || batch.rowless.size === 0) return enqueueBatch(pool, batch);
  const what = { kind: "rerun" as const, ranges: batch.rowless.ranges() };
  pool.journal.rows.events.add({ batchId: batch.record.id, index: null, at: now, what });
  moveRowless(pool, batch, { state: "queued" }, now);
}

function hasResult(pool: Pool, job: Job, now: Instant): boolean {
  const { status, lastExit, keepsResult } = job.record;
  if (keepsResult || status.state === "succeeded") return true;
  if (lastExit === null) return false;
  const isPartial = (): boolean => hasPartlySucceeded(viewOf(job), lastExit, pool.contextAt(now));
  return contained(pool, job.batch, ORDINARY_STEPS.glance, isPartial) ?? true;
}
