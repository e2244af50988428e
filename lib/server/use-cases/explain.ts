import * as engine from "@/lib/engine";
import { describeCounts } from "@/lib/model";
import { reachableBatch, reachableView, type UseCase } from "./use-case";

export const explainJob: UseCase<"explainJob"> = async (call, { job }) =>
  engine.explainJob(call.loop.pool, await reachableView(call, job), Date.now());

export const explainBatch: UseCase<"explainBatch"> = async (call, { batch: id }) => {
  const record = await reachableBatch(call, id);
  const { kind, counts } = record;
  const { pool } = call.loop;
  const [workflow, batch] = [pool.workflows.get(id), pool.batches.get(id)];
  if (workflow) return engine.explainWorkflow(pool, workflow, Date.now());
  const failed = kind === "workflow" ? await call.store.nodesOf(id, -1, 20, "failed") : [];
  if (failed.length > 0) return engine.explainFailure(record, failed);
  const whole = `${kind === "workflow" ? "Workflow" : "Batch"} ${id}`;
  const job = batch && engine.tellingJob(batch);
  if (!job) return { summary: `${whole} has finished: ${describeCounts(counts)}.`, details: [] };
  const { summary, details } = engine.explainJob(pool, job, Date.now());
  return { summary, details: [...details, `${whole}: ${describeCounts(counts)}.`] };
};
