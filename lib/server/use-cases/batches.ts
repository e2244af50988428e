import { type BatchRecord, JOB_STATES, type Member, shownCountsOf } from "@/lib/model";
import type { Batch } from "@/lib/protocol";
import { runOfStageKey } from "../matlab/stages";
import { memberNamed } from "./sharing";
import { type Call, ownerFilter, reachableBatch, reachableJobs, timeText, type UseCase } from "./use-case";

/** What changes while its jobs start and end. */
export const progressOf = (record: BatchRecord): Pick<Batch, "counts" | "revision" | "dormantSeconds"> => ({
  counts: shownCountsOf(record),
  revision: record.changeCount,
  dormantSeconds: (record.memo.dormantMs ?? 0) / 1000,
});

function present(record: BatchRecord): Batch {
  const { id, kind, part, name, owner, size, folder, currentRevision, latestRevision } = record;
  return {
    id,
    kind,
    part: part && { workflow: part.workflowId, node: part.name, step: part.step },
    name,
    owner,
    size,
    ...progressOf(record),
    folder,
    matlabRun: runOfStageKey(record.submissionKey),
    currentRevision,
    latestRevision,
    advice: record.memo.losing?.advice ?? null,
    submittedAt: timeText(record.submittedAt),
    finishedAt: timeText(record.finishedAt),
  };
}

function whoseToList(call: Call, named?: string, shared?: "also" | "only"): { owner?: string; sharedWith?: Member } {
  const owner = named || ownerFilter(call);
  const sharedWith = memberNamed(call, call.caller.name);
  if (shared === "only") return { sharedWith };
  return shared === "also" && !named && owner ? { owner, sharedWith } : { owner };
}

export const listBatches: UseCase<"listBatches"> = async (
  call,
  { before, folder, search, owner, shared, states = JOB_STATES, limit },
) => {
  if (owner && owner !== (ownerFilter(call) ?? owner)) return { batches: [], next: null };
  const found = await call.store.listBatches({
    ...whoseToList(call, owner, shared),
    level: "submitted",
    folder,
    search,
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

export const getTemplate: UseCase<"getTemplate"> = async (call, { batch }) =>
  (await call.plans.current(await reachableJobs(call, batch))).template;

export const listEvents: UseCase<"listEvents"> = async (call, { batch, index, after, limit }) => {
  const { kind } = await reachableBatch(call, batch);
  const found = await call.store.listEvents({
    batchId: batch,
    isWorkflow: kind === "workflow",
    index,
    after,
    limit: limit + 1,
  });
  const page = found.slice(0, limit).map(({ id, batchId, at, what: { ranges, ...what }, ...event }) => ({
    id,
    batch: batchId,
    index: event.index,
    at: timeText(at),
    what,
    ranges,
  }));
  const events = page.filter(
    ({ ranges }) => index === undefined || (ranges?.some(({ from, to }) => from <= index && index < to) ?? true),
  );
  return { events, next: found.length > limit ? (page.at(-1)?.id ?? null) : null };
};
