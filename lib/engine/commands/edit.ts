import type { AdTexts } from "@/lib/classad";
import { isOpen, LIMITS, openJobsIn, Plan, Refusal, rowlessRecord } from "@/lib/model";
import { checkedEdit } from "../edit-checks";
import { materialise, stateAt } from "../jobs";
import { Pool } from "../pool";
import { enqueueBatch, enqueueJob, standingOf } from "../queueing";
import type { Batch } from "../state";
import type { Selection } from "../steer";
import { openBatchesOf } from "../workflows/nodes";
import { queueEntries, tooManyShapes } from "./submit";

/** Sets attributes of a job, or of all a batch's or workflow's open jobs. One that is running gets them at its next attempt. */
export function onEdit(pool: Pool, { target, attributes }: { target: Selection; attributes: AdTexts }): number {
  const edits = Object.fromEntries(Object.entries(attributes).map(([name, text]) => checkedEdit(name, text)));
  const workflow = pool.workflows.get(target.batchId);
  if (workflow) {
    workflow.record.edits = merged(workflow.record.edits, edits);
    pool.journal.rows.batches.add(workflow.record);
    return openBatchesOf(workflow).reduce((sum, batchId) => sum + onEdit(pool, { target: { batchId }, attributes }), 0);
  }
  const batch = pool.batches.get(target.batchId);
  if (!batch) return 0;
  const indices = target.index === undefined ? target.indices : [target.index];
  return indices ? editJobs(pool, batch, indices, edits) : editBatch(pool, batch, edits);
}

function without(edits: AdTexts, others: AdTexts): AdTexts {
  const names = new Set(Object.keys(others).map((name) => name.toLowerCase()));
  return Object.fromEntries(Object.entries(edits).filter(([name]) => !names.has(name.toLowerCase())));
}

function merged(edits: AdTexts, later: AdTexts): AdTexts {
  const all = { ...without(edits, later), ...later };
  if (Object.keys(all).length > LIMITS.editsPerJob)
    throw new Refusal("too-large", `At most ${LIMITS.editsPerJob} attributes can be changed.`);
  return all;
}

function editBatch(pool: Pool, batch: Batch, edits: AdTexts): number {
  const { record, jobs, plan } = batch;
  const edited = { ...record, edits: merged(record.edits, edits) };
  // An expression on `ProcId` could make a shape of each job, so the limits of a submission apply.
  queueEntries(pool, edited, new Plan(plan.template, record.id));
  record.edits = edited.edits;
  record.revision++;
  pool.journal.rows.batches.add(record);
  for (const job of jobs.values()) {
    if (Object.keys(job.record.edits).length === 0) continue;
    job.record.edits = without(job.record.edits, edits);
    pool.journal.rows.jobs.add(job.record);
  }
  enqueueBatch(pool, batch);
  return openJobsIn(record.counts);
}

/** All are checked before any is changed. */
function editJobs(pool: Pool, batch: Batch, indices: number[], edits: AdTexts): number {
  const open = [...new Set(indices)].filter((index) => isOpen(stateAt(batch, index) ?? "succeeded"));
  const shapes = new Set<string>();
  for (const index of open) {
    const before = batch.jobs.get(index)?.record ?? rowlessRecord(batch.record, index);
    const record = { ...before, edits: merged(before.edits, edits) };
    const { outline } = standingOf(pool, { batch: batch.record, settings: batch.plan.job(index), record });
    if (shapes.add(outline.key).size > LIMITS.shapesPerBatch) throw tooManyShapes();
  }
  for (const job of open.flatMap((index) => materialise(pool, batch, index) ?? [])) {
    job.record.edits = merged(job.record.edits, edits);
    pool.journal.rows.jobs.add(job.record);
    if (job.record.status.state !== "queued") continue;
    pool.matchmaker.queue.remove(batch.record.id, job.record.index);
    enqueueJob(pool, job);
  }
  return open.length;
}
