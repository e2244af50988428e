import { NOBODY, Refusal } from "@/lib/model";
import type { ReplyOf } from "@/lib/protocol";
import type { TermsKey } from "@/lib/store";
import { termsKeyOf } from "./batch-access";
import { checkEtag, etagOf, oneEditAtATime } from "./etags";
import { checkSharing } from "./sharing";
import { type Call, reachableBatch, type UseCase } from "./use-case";

async function present(call: Call, owner: string, key: TermsKey): Promise<ReplyOf<"getBatchTerms">> {
  const { isKept, readers, steerers } = await call.store.termsOf(key);
  const access = call.request.sharedAccess ?? "own";
  const people = access === "own" ? { readers, steerers } : { readers: NOBODY, steerers: NOBODY };
  return {
    owner,
    access,
    covers: "runId" in key ? { kind: "matlab", id: key.runId } : { kind: "batch", id: key.batchId },
    isKept,
    historyDays: call.loop.pool.rules.historyDays,
    ...people,
    etag: etagOf(people),
  };
}

export const getBatchTerms: UseCase<"getBatchTerms"> = async (call, { batch: id }) => {
  const batch = await reachableBatch(call, id);
  return present(call, batch.owner, await termsKeyOf(call, batch));
};

export const setBatchTerms: UseCase<"setBatchTerms"> = async (call, { batch: id, etag, ...change }) => {
  const batch = await reachableBatch(call, id);
  const { owner, part } = batch;
  if (part)
    throw new Refusal(
      "conflict",
      `Batch ${id} is part of workflow ${part.workflowId}. Keep or share the workflow instead.`,
    );
  const key = await termsKeyOf(call, batch);
  return oneEditAtATime(async () => {
    const before = await present(call, owner, key);
    checkEtag(`the sharing of batch ${id}`, etag, before.etag);
    // A group that has been removed since must not stand in the way of other changes.
    const added = (list: "users" | "groups"): string[] =>
      [change.readers, change.steerers]
        .flatMap((people) => people?.[list] ?? [])
        .filter((name) => !before.readers[list].includes(name) && !before.steerers[list].includes(name));
    await checkSharing(call, { everyone: false, users: added("users"), groups: added("groups") });
    await call.store.changeTerms(key, change);
    return present(call, owner, key);
  });
};
