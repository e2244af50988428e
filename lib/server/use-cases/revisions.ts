import { keysChanged } from "@/lib/formats";
import {
  baseName,
  type BatchRecord,
  invalid,
  JOB_STATES,
  type JobCounts,
  noJobs,
  pathInFolder,
  Refusal,
} from "@/lib/model";
import { runOfStageKey } from "../matlab/stages";
import { byPath, correctedFiles } from "../revisions/corrected-files";
import { editsShown } from "../revisions/edits";
import { reviseBatch as reviseJobs } from "../revisions/revise-batch";
import { reviseWorkflow } from "../revisions/revise-workflow";
import { encryptVariables } from "../secrets/user-secrets";
import { bytesOfStored } from "./downloads";
import { type Call, reachableBatch, timeText, type UseCase } from "./use-case";

/** A correction runs with its batch's secrets and credentials, so nobody else may make one. */
async function revisable(call: Call, id: number): Promise<BatchRecord> {
  const batch = await reachableBatch(call, id);
  const { owner, part, submissionKey } = batch;
  const run = runOfStageKey(submissionKey);
  if (owner !== call.caller.name) throw new Refusal("forbidden", `Only ${owner} can correct batch ${id}.`);
  if (part) throw invalid(`Batch ${id} is part of workflow ${part.workflowId}. Correct the workflow instead.`);
  if (run !== null) throw invalid(`Batch ${id} is a stage of MATLAB run ${run}. Correct the run instead.`);
  return batch;
}

export const reviseBatch: UseCase<"reviseBatch"> = async (call, request) => {
  const batch = await revisable(call, request.batch);
  const outside = Array.isArray(request.run) ? request.run.find((index) => index >= batch.size) : undefined;
  if (outside !== undefined)
    throw new Refusal(
      "not-found",
      `There is no job ${batch.id}.${outside}. Those of ${batch.id} run from 0 to ${batch.size - 1}.`,
    );
  return (batch.kind === "workflow" ? reviseWorkflow : reviseJobs)(call, batch, request);
};

export const compareFiles: UseCase<"compareFiles"> = async (call, { batch, files }) => {
  const { changes, notices } = await correctedFiles(call, await revisable(call, batch), files, true);
  return { changes, notices };
};

/** By revision. Whatever no later revision accounts for belongs to the first. */
async function countsOf({ store }: Call, batch: BatchRecord, first: number): Promise<Map<number, JobCounts>> {
  const { id, kind, size, cursor, rowless, currentRevision, latestRevision } = batch;
  const rows = latestRevision > first ? await store.countsAfterFirstRevision(id) : [];
  if (kind === "jobs" && currentRevision > first && cursor < size) {
    const count = size - cursor - (await store.countRowsFrom(id, cursor));
    rows.push({ revision: currentRevision, state: rowless.state, count });
  }
  const rest = { ...batch.counts };
  const counts = new Map([[first, rest]]);
  for (const { revision, state, count } of rows.filter((row) => row.revision > first)) {
    const own = counts.get(revision) ?? noJobs();
    counts.set(revision, { ...own, [state]: own[state] + count });
    rest[state] -= count;
  }
  // The rows may have moved on since the batch was read.
  for (const state of JOB_STATES) rest[state] = Math.max(rest[state], 0);
  return counts;
}

export const listRevisions: UseCase<"listRevisions"> = async (call, { batch: id }) => {
  const batch = await reachableBatch(call, id);
  const all = await call.store.revisionsOf(id);
  const counts = await countsOf(call, batch, all[0]?.revision ?? 1);
  return {
    revisions: all.map(({ revision, revisedAt, changes }) => ({
      revision,
      madeAt: timeText(revisedAt ?? batch.submittedAt),
      changes,
      counts: counts.get(revision) ?? noJobs(),
    })),
  };
};

async function reachableRevision(call: Call, id: number, revision: number): Promise<BatchRecord> {
  const batch = await reachableBatch(call, id);
  if (!(await call.store.revisionsOf(id)).some((each) => each.revision === revision))
    throw new Refusal("not-found", `Batch ${id} has no revision ${revision}.`);
  return batch;
}

export const getRevision: UseCase<"getRevision"> = async (call, { batch: id, revision }) => {
  const batch = await reachableRevision(call, id, revision);
  if (batch.owner !== call.caller.name) throw new Refusal("forbidden", `Only ${batch.owner} can correct batch ${id}.`);
  const files = [...byPath(batch, await call.store.filesOf(id, revision)).values()];
  const edits = await editsShown(call, batch);
  if (batch.kind === "jobs")
    return { files, edits, template: (await call.plans.of(id, revision)).template, workflow: null };
  const { file, environment } = await call.store.definitionOf(id, revision);
  return { files, edits, template: null, workflow: { file: pathInFolder(batch.folder, file), environment } };
};

export const compareSettings: UseCase<"compareSettings"> = async (call, { batch: id, revision, template }) => {
  const { kind, owner } = await revisable(call, id);
  if (kind === "workflow") throw invalid(`${id} is a workflow, whose settings are in its files.`);
  await reachableRevision(call, id, revision);
  const { template: stored } = await call.plans.of(id, revision);
  return { keys: keysChanged(stored, encryptVariables(call.cipher, owner, template, stored)) };
};

export const downloadInput: UseCase<"downloadInput"> = async (call, { batch: id, revision, path }) => {
  const batch = await reachableRevision(call, id, revision);
  const entry = byPath(batch, await call.store.filesOf(id, revision)).get(path);
  if (entry?.kind !== "file") throw new Refusal("not-found", `Revision ${revision} of batch ${id} has no such file.`);
  return { name: baseName(path), sizeBytes: entry.sizeBytes, body: await bytesOfStored(call, entry.hash) };
};
