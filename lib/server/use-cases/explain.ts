import * as engine from "@/lib/engine";
import { describeCounts } from "@/lib/model";
import { reachableBatch, reachableView, type UseCase } from "./use-case";

export const explainJob: UseCase<"explainJob"> = async (call, { job }) =>
  engine.explainJob(call.loop.pool, await reachableView(call, job), Date.now());

export const explainBatch: UseCase<"explainBatch"> = async (call, { batch: id }) => {
  const { kind, counts } = await reachableBatch(call, id);
  const { pool } = call.loop;
  const [workflow, batch] = [pool.workflows.get(id), pool.batches.get(id)];
  if (workflow) return engine.explainWorkflow(pool, workflow, Date.now());
  const whole = `${kind === "workflow" ? "Workflow" : "Batch"} ${id}`;
  const job = batch && engine.tellingJob(batch);
  if (!job) return { summary: `${whole} has finished: ${describeCounts(counts)}.`, details: [] };
  const { summary, details } = engine.explainJob(pool, job, Date.now());
  return { summary, details: [...details, `${whole}: ${describeCounts(counts)}.`] };
};
