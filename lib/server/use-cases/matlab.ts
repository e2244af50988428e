import { randomUUID } from "node:crypto";
import { type CheckedRun, chooseTarget, dependsOnItsPlace, withMatlabFirst } from "@/lib/formats";
import {
  baseName,
  type FileEntry,
  indicesOfRound,
  invalid,
  type MatlabRun,
  type MatlabSettings,
  type MatlabTarget,
  Refusal,
  revisionOfRun,
  sizeOfRound,
} from "@/lib/model";
import { hashOfSecret } from "../auth/bearer-secrets";
import { matlabOffers, readRun } from "../matlab/code";
import { summaryOfRun } from "../matlab/summary";
import { reachableRun } from "./matlab-access";
import { checkUploaded } from "./queueing";
import { memberNamed } from "./sharing";
import { type Call, ownerFilter, timeText, type UseCase } from "./use-case";

type Given = Pick<MatlabRun, "settings" | "files">;

const nameOf = ({ name, entry }: MatlabSettings): string => name.trim() || baseName(entry);

export const listMatlabOffers: UseCase<"listMatlabOffers"> = ({ loop, caller }) =>
  Promise.resolve({ offers: matlabOffers(loop.pool, caller.name) });

async function systemOfProgram({ blobs }: Call, entry: FileEntry | undefined): Promise<string> {
  return entry?.kind === "file" &&
    entry.sizeBytes > 1 &&
    (await blobs.slice(entry.hash, 0, 2)).toString("latin1") === "MZ"
    ? "WINDOWS"
    : "LINUX";
}

async function check(call: Call, given: Given): Promise<CheckedRun> {
  const { indexedFiles, pack = 1 } = given.settings;
  const code = await readRun(call, given);
  if (indexedFiles.length > 0 && pack > 100) throw invalid("With numbered files, a job may have at most 100 calls.");
  return code;
}

async function targetFor(
  call: Call,
  owner: string,
  { settings, files }: Given,
  code: CheckedRun,
): Promise<MatlabTarget> {
  const system = await systemOfProgram(
    call,
    files.find(({ path }) => path === settings.entry),
  );
  const offers = matlabOffers(call.loop.pool, owner);
  return chooseTarget(settings, dependsOnItsPlace(code.reached) ? withMatlabFirst(offers) : offers, system);
}

export const startMatlabRun: UseCase<"startMatlabRun"> = async (call, { settings, files, key }) => {
  await checkUploaded(call, files);
  const code = await check(call, { settings, files });
  const target = await targetFor(call, call.caller.name, { settings, files }, code);
  const run = await call.store.createMatlabRun({ owner: call.caller.name, settings, target, files }, key);
  await call.matlab.advance(run);
  return { run, calls: code.calls.count, warnings: code.warnings };
};

/** A run stays on its runtime unless another is asked for, since each draws other random numbers. */
const keepsRuntime = ({ runtime, release }: MatlabSettings, target: MatlabTarget): boolean =>
  (runtime ?? target.runtime) === target.runtime && (release ?? target.release) === target.release;

export const reviseMatlabRun: UseCase<"reviseMatlabRun"> = async (call, { run: id, base, calls, key, ...given }) => {
  const run = await reachableRun(call, id);
  const request = { base, calls, key: `calls:${key ? hashOfSecret(key) : randomUUID()}`, by: call.caller.name };
  if (!given.settings && !given.files) return { ...(await call.matlab.revise(id, request)), warnings: [] };
  // The calls run in the owner's name, with whatever is theirs.
  if (run.owner !== call.caller.name) throw new Refusal("forbidden", `Only ${run.owner} can correct MATLAB run ${id}.`);
  if (given.files) await checkUploaded(call, given.files);
  const files = given.files ?? run.files;
  const settings = { origin: run.settings.origin, ...(given.settings ?? run.settings), isTrial: false };
  const code = await check(call, { settings, files });
  const target = keepsRuntime(settings, run.target)
    ? run.target
    : await targetFor(call, run.owner, { settings, files }, code);
  const revised = await call.matlab.revise(id, { ...request, corrected: { settings, files, target } });
  return { ...revised, warnings: revised.changes ? code.warnings : [] };
};

export const listMatlabRuns: UseCase<"listMatlabRuns"> = async (call, { batch, before, limit }) => {
  const found = await call.store.listMatlabRuns({
    owner: ownerFilter(call),
    sharedWith: memberNamed(call, call.caller.name),
    batchId: batch,
    before,
    limit: limit + 1,
  });
  const runs = [];
  for (const run of found.slice(0, limit)) {
    const { id, owner, settings, target, callCounts } = run;
    const { state, submittedAt } = await summaryOfRun(call, run);
    const revision = revisionOfRun(run);
    runs.push({
      id,
      owner,
      name: nameOf(settings),
      target,
      revision,
      state,
      callCounts,
      submittedAt: timeText(submittedAt),
      folder: (owner === call.caller.name && settings.origin?.folder) || null,
    });
  }
  return { runs, next: found.length > limit ? (runs.at(-1)?.id ?? null) : null };
};

export const getMatlabRun: UseCase<"getMatlabRun"> = async (call, { run: id }) => {
  const { fault: stuck } = await reachableRun(call, id);
  // What stood in the way, such as a quota, may have gone.
  if (stuck) await call.matlab.advance(id);
  else await call.matlab.settled();
  const run = await reachableRun(call, id);
  const { settings, target, fault } = run;
  const { collated = null, ...batches } = run.batches;
  return {
    id,
    owner: run.owner,
    name: nameOf(settings),
    calls: (await call.matlab.reader.callsOf(run)).count,
    seed: settings.seed,
    target,
    batches,
    rounds: (await call.matlab.reader.roundsOf(run)).map((round) => ({
      batch: round.batch ?? null,
      cause: round.cause,
      revision: round.revision,
      calls: sizeOfRound(round),
      indices: round.cause === "first" ? [] : indicesOfRound({ calls: round.calls.slice(0, 5) }).slice(0, 5),
    })),
    revisions: run.revisions.map(({ at, by, changes }, position) => ({
      revision: position + 2,
      at: timeText(at),
      by,
      changes,
    })),
    collated,
    collates: settings.collate !== undefined,
    whyNotCollated: await call.matlab.whyNotCollated(run),
    fault,
    trial: (await call.matlab.findingsOf(run)) ?? null,
  };
};

export const copyMatlabRun: UseCase<"copyMatlabRun"> = async (call, { run }) => {
  const { settings, files } = await reachableRun(call, run);
  await call.store.recordUploads(
    call.caller.name,
    files.filter((entry) => entry.kind === "file"),
  );
  return { settings, files };
};
