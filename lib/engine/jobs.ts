// The only code that changes a job's state.

import {
  type Instant,
  isOpen,
  JOB_TRANSITIONS,
  jobIdOf,
  type JobState,
  type JobStatus,
  openJobsIn,
  rowlessRecord,
  type RowlessStatus,
} from "@/lib/model";
import type { Pool } from "./pool";
import { enqueueBatch, enqueueJob } from "./queueing";
import type { Batch, Job } from "./state";

/** The open job at this index, which is given a row if it has none. */
export function materialise(pool: Pool, batch: Batch, index: number): Job | undefined {
  if (!batch.rowless.delete(index)) return batch.jobs.get(index);
  const job: Job = { record: rowlessRecord(batch.record, index), batch, attempt: undefined };
  batch.jobs.set(index, job);
  batch.record.cursor = batch.rowless.first ?? batch.record.size;
  pool.journal.rows.jobs.add(job.record);
  pool.journal.rows.batches.add(batch.record);
  return job;
}

export function stateAt(batch: Batch, index: number): JobState | undefined {
  return batch.rowless.has(index) ? batch.record.rowless.state : batch.jobs.get(index)?.record.status.state;
}

export function moveJob(pool: Pool, job: Job, status: JobStatus, now: Instant): void {
  const { record, batch } = job;
  const from = record.status.state;
  if (!JOB_TRANSITIONS[from].includes(status.state))
    throw new Error(`Job ${jobIdOf(record)} cannot go from ${from} to ${status.state}.`);
  record.status = status;
  record.changedAt = now;
  pool.journal.rows.jobs.add(record);
  if (from === "queued") pool.matchmaker.queue.remove(record.batchId, record.index);
  if (status.state === "queued") enqueueJob(pool, job);
  if (!isOpen(status.state)) batch.jobs.delete(record.index);
  recount(pool, batch, from, status.state, 1, now);
}

/** Moves all the jobs without rows in one step, however many they are. */
export function moveRowless(pool: Pool, batch: Batch, status: RowlessStatus, now: Instant): void {
  const from = batch.record.rowless.state;
  batch.record.rowless = status;
  enqueueBatch(pool, batch);
  recount(pool, batch, from, status.state, batch.rowless.size, now);
}

function recount(pool: Pool, { record }: Batch, from: JobState, to: JobState, jobs: number, now: Instant): void {
  record.counts[from] -= jobs;
  record.counts[to] += jobs;
  record.revision++;
  pool.journal.rows.batches.add(record);
  if (openJobsIn(record.counts) > 0) return;
  record.finishedAt = now;
  pool.batches.delete(record.id);
}
