import { type BatchRecord, JOB_STATES } from "@/lib/model";
import type { Batch } from "@/lib/protocol";
import { ownerFilter, reachableBatch, timeText, type UseCase } from "./use-case";

function present({ id, name, owner, size, counts, folder, revision, submittedAt, finishedAt }: BatchRecord): Batch {
  return {
    id,
    name,
    owner,
    size,
    counts,
    folder,
    revision,
    submittedAt: timeText(submittedAt),
    finishedAt: timeText(finishedAt),
  };
}

export const listBatches: UseCase<"listBatches"> = async (call, { before, states = JOB_STATES, limit }) => {
  const found = await call.store.listBatches({
    owner: ownerFilter(call),
    states,
    ids: { lt: before },
    order: "desc",
    limit: limit + 1,
  });
  const page = found.slice(0, limit);
  return { batches: page.map(present), next: found.length > limit ? (page.at(-1)?.id ?? null) : null };
};

export const getBatch: UseCase<"getBatch"> = async (call, { batch, afterRevision = -1 }) =>
  present(await call.watch.after(batch, afterRevision, () => reachableBatch(call, batch)));
