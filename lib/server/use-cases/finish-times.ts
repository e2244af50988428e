import * as engine from "@/lib/engine";
import type { ReplyOf } from "@/lib/protocol";
import { reachableBatch, timeText, type UseCase } from "./use-case";

function present({ range, ...rest }: engine.FinishTime): ReplyOf<"getFinishTime"> {
  return {
    ...rest,
    range: range && {
      earliest: timeText(range.earliest),
      likely: timeText(range.likely),
      latest: timeText(range.latest),
    },
  };
}

export const getFinishTime: UseCase<"getFinishTime"> = async (call, { batch: id }) => {
  const { kind, finishedAt } = await reachableBatch(call, id);
  const batch = call.loop.pool.batches.get(id);
  const job = batch && engine.tellingJob(batch);
  if (job) return present(engine.finishTimeOf(call.loop.pool, batch, job, Date.now()));
  const obstacle =
    kind === "workflow" && finishedAt === null
      ? "it is a workflow, and only each node's batch has a finish time"
      : "it has finished";
  return { range: null, obstacle, runSeconds: null, basis: null };
};

export const tryFinishTime: UseCase<"tryFinishTime"> = ({ loop, caller }, batch) =>
  Promise.resolve(present(engine.finishTimeIfSubmitted(loop.pool, { ...batch, owner: caller.name }, Date.now())));
