import * as engine from "@/lib/engine";
import {
  type BatchRecord,
  countOf,
  describeCounts,
  describeStep,
  formatBytes,
  type JobView,
  shownCountsOf,
  withErrorLine,
} from "@/lib/model";
import type { ReplyOf } from "@/lib/protocol";
import { causesIn, lastWordsOf } from "./causes";
import { type Call, reachableBatch, reachableView, timeText, type UseCase } from "./use-case";

export const explainJob: UseCase<"explainJob"> = async (call, { job }) => {
  const view = await reachableView(call, job);
  const { status } = view.record;
  const lines = withErrorLine(await lastWordsOf(call, view.record), "errorLine" in status ? status.errorLine : null);
  const why = whyOf(call, view);
  return { ...why, details: [...lines.map(quotedLine), ...why.details] };
};

function whyOf({ loop: { pool }, puller }: Call, job: JobView): ReplyOf<"explainJob"> {
  const why = present(engine.answered(pool, () => engine.explainJob(pool, job, Date.now())));
  const pulledBytes = puller.arrivedBytesOf(job.batch.id);
  return pulledBytes ? { ...why, details: [...why.details, `So far ${formatBytes(pulledBytes)} have arrived.`] } : why;
}

const present = ({ gathering, ...words }: engine.Explanation): ReplyOf<"explainJob"> => ({
  ...words,
  gathering: gathering && { ...gathering, startsBy: timeText(gathering.startsBy) },
});

export const explainBatch: UseCase<"explainBatch"> = async (call, { batch: id }) => {
  const record = await reachableBatch(call, id);
  const { kind, counts } = record;
  const { pool } = call.loop;
  const workflow = pool.workflows.get(id);
  const batch = pool.batches.get(id);
  if (workflow) return present(engine.answered(pool, () => engine.explainWorkflow(pool, workflow, Date.now())));
  const failed = kind === "workflow" ? await call.store.nodesOf(id, -1, 20, "failed") : [];
  if (failed.length > 0) {
    const { details, ...rest } = present(engine.explainFailure(record, failed));
    return { ...rest, details: [...(await failuresIn(call, record)), ...details] };
  }
  const whole = `${kind === "workflow" ? "Workflow" : "Batch"} ${id}`;
  const job = batch && engine.tellingJob(batch);
  if (!job) {
    const details =
      counts.failed > 0 ? [...(await failuresIn(call, record)), `To run what failed again: gleaner rerun ${id}`] : [];
    return { summary: `${whole} has finished: ${describeCounts(counts)}.`, details };
  }
  const { details, ...rest } = whyOf(call, job);
  // While jobs wait to run, the question is about those, and pages ask it every few seconds.
  const failures = counts.queued === 0 ? await failuresIn(call, record) : [];
  return { ...rest, details: [...details, `${whole}: ${describeCounts(shownCountsOf(record))}.`, ...failures] };
};

const MOST_CAUSES = 5;

const quotedLine = (line: string): string => `  | ${line}`;

async function failuresIn(call: Call, whole: BatchRecord): Promise<string[]> {
  return (await causesIn(call, whole, MOST_CAUSES)).flatMap(({ jobs, node, shared, example, lastLines }) => {
    const which = whole.kind === "workflow" && node ? `${describeStep(node)}, job` : "Job";
    const others = jobs > 1 ? ` and ${countOf(jobs - 1, "other")}` : "";
    return [
      `${which} ${example.id}${others}${shared ? ` (${shared})` : ""}: ${example.reason}`,
      ...withErrorLine(lastLines, example.errorLine).map(quotedLine),
    ];
  });
}
