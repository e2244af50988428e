import { type AdTexts, allowWork } from "@/lib/classad";
import {
  type BatchRecord,
  isOpen,
  isRefusal,
  type JobView,
  LIMITS,
  openJobsIn,
  Plan,
  Refusal,
  rowlessRecord,
  ORDINARY_STEPS,
} from "@/lib/model";
import { checkedEdit } from "../edit-checks";
import { checked } from "../faults/contain";
import { materialise, stateAt } from "../jobs";
import { isWaitingInLine } from "../lines/membership";
import type { Pool } from "../pool";
import { enqueueBatch, enqueueJob, queuePositionOf, viewOf } from "../queueing";
import { currentRevisionOf, revisionAt } from "../revisions/lookup";
import type { Batch, Workflow } from "../state";
import type { Selection } from "../steer";
import { openBatchesOf } from "../workflows/nodes";
import { queueEntries, tooManyShapes } from "./submit";

/** Sets attributes of a job, or of all a batch's or workflow's open jobs. One that is running gets them at its next attempt. */
export function onEdit(pool: Pool, { target, attributes }: { target: Selection; attributes: AdTexts }): number {
  const workflow = pool.workflows.get(target.batchId);
  const batch = pool.batches.get(target.batchId);
  const owner = (workflow ?? batch)?.record.owner ?? "";
  const apply = checked(pool, owner, (): Application => {
    const edits = Object.fromEntries(Object.entries(attributes).map(([name, text]) => checkedEdit(name, text)));
    if (workflow) return editOfWorkflow(pool, workflow, edits);
    if (!batch) return () => 0;
    const indices = target.index === undefined ? target.indices : [target.index];
    return indices ? editOfJobs(pool, batch, indices, edits) : editOfBatch(pool, batch, edits);
  });
  return apply();
}

/** Makes an edit that has passed all its checks, and gives the number of jobs that it reaches. It cannot refuse. */
type Application = () => number;

export function without(edits: AdTexts, others: AdTexts): AdTexts {
  const names = new Set(Object.keys(others).map((name) => name.toLowerCase()));
  return Object.fromEntries(Object.entries(edits).filter(([name]) => !names.has(name.toLowerCase())));
}

function merged(edits: AdTexts, later: AdTexts): AdTexts {
  const all = { ...without(edits, later), ...later };
  if (Object.keys(all).length > LIMITS.editsPerJob)
    throw new Refusal("too-large", `At most ${LIMITS.editsPerJob} attributes can be changed.`);
  return all;
}

function editOfWorkflow(pool: Pool, workflow: Workflow, edits: AdTexts): Application {
  const all = merged(workflow.record.edits, edits);
  const batches = openBatchesOf(workflow).flatMap((id) => pool.batches.get(id) ?? []);
  const applications = batches.map((batch) => editOfBatch(pool, batch, edits));
  return () => {
    workflow.record.edits = all;
    pool.journal.rows.batches.add(workflow.record);
    return applications.reduce((sum, apply) => sum + apply(), 0);
  };
}

function editOfBatch(pool: Pool, batch: Batch, edits: AdTexts): Application {
  const { record, jobs } = batch;
  const { template, revision } = currentRevisionOf(batch).plan;
  const edited = { ...record, edits: merged(record.edits, edits) };
  // An expression on `ProcId` could make a shape of each job, so the limits of a submission apply.
  queueEntries(pool, edited, new Plan(template, record.id, revision));
  const withOwnEdits = [...jobs.values()].filter((job) => Object.keys(job.record.edits).length > 0);
  for (const job of withOwnEdits) checkStillSound(pool, viewOf(job), edited, without(job.record.edits, edits));
  return () => {
    record.edits = edited.edits;
    record.changeCount++;
    pool.journal.rows.batches.add(record);
    for (const job of withOwnEdits) {
      job.record.edits = without(job.record.edits, edits);
      pool.journal.rows.jobs.add(job.record);
    }
    enqueueBatch(pool, batch);
    return openJobsIn(record.counts);
  };
}

/** A job that could not be worked out before the edit either does not stand in the way of the others. */
function checkStillSound(pool: Pool, job: JobView, batch: BatchRecord, edits: AdTexts): void {
  allowWork(ORDINARY_STEPS.glance);
  const refusal = refusalOf(pool, { ...job, batch, record: { ...job.record, edits } });
  if (refusal && !refusalOf(pool, job)) throw refusal;
}

function refusalOf(pool: Pool, job: JobView): Refusal | undefined {
  try {
    queuePositionOf(pool, job);
    return undefined;
  } catch (error) {
    if (isRefusal(error)) return error;
    throw error;
  }
}

function editOfJobs(pool: Pool, batch: Batch, indices: number[], edits: AdTexts): Application {
  const open = [...new Set(indices)].filter((index) => isOpen(stateAt(batch, index) ?? "succeeded"));
  const shapes = new Set<string>();
  for (const index of open) {
    allowWork(ORDINARY_STEPS.glance);
    const before = batch.jobs.get(index)?.record ?? rowlessRecord(batch.record, index);
    const record = { ...before, edits: merged(before.edits, edits) };
    const settings = revisionAt(batch, index).plan.job(index);
    const { outline } = queuePositionOf(pool, { batch: batch.record, settings, record });
    if (shapes.add(outline.key).size > LIMITS.shapesPerBatch) throw tooManyShapes();
  }
  return () => {
    for (const job of open.flatMap((index) => materialise(pool, batch, index) ?? [])) {
      job.record.edits = merged(job.record.edits, edits);
      pool.journal.rows.jobs.add(job.record);
      // Its order has left already, and does not have the edit.
      if (job.attempt && isWaitingInLine(job.attempt))
        pool.tell(job.attempt.machine, { type: "recall", id: job.attempt.id });
      if (job.record.status.state !== "queued") continue;
      pool.matchmaker.queue.remove(batch.record.id, job.record.index);
      enqueueJob(pool, job);
    }
    return open.length;
  };
}
