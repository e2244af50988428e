import { type Entry, outlineOf } from "@/lib/matchmaker";
import { type BatchRecord, jobNumber, type JobSettings, type JobView, rowlessRecord } from "@/lib/model";
import type { Pool } from "./pool";
import type { Batch, Job } from "./state";

export function viewOf({ batch, record }: Job): JobView {
  return { batch: batch.record, settings: batch.plan.job(record.index), record };
}

export type Standing = Pick<Entry, "priority" | "outline">;

export function standingOf(pool: Pool, job: JobView): Standing {
  return {
    priority: jobNumber(job, "JobPrio", { nowSeconds: 0 }) ?? 0,
    outline: outlineOf(job, pool.matchmaker.readByMachines),
  };
}

export function rowlessStanding(pool: Pool, batch: BatchRecord, settings: JobSettings): Standing {
  return standingOf(pool, { batch, settings, record: rowlessRecord(batch, settings.position.index) });
}

export function enqueueJob(pool: Pool, job: Job): void {
  const { batchId, index } = job.record;
  pool.matchmaker.queue.add({ batchId, from: index, to: index + 1, ...standingOf(pool, viewOf(job)) });
}

/** Puts the batch's queued jobs in the matchmaker's queue afresh. */
export function enqueueBatch(pool: Pool, batch: Batch): void {
  const { record, plan, rowless, jobs } = batch;
  pool.matchmaker.queue.removeBatch(record.id);
  for (const range of record.rowless.state === "queued" ? rowless.ranges() : []) {
    for (const { from, to, value } of plan.runs((settings) => rowlessStanding(pool, record, settings), range)) {
      pool.matchmaker.queue.add({ batchId: record.id, from, to, ...value });
    }
  }
  for (const job of jobs.values()) if (job.record.status.state === "queued") enqueueJob(pool, job);
}
