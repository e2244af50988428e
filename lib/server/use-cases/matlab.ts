import { Readable } from "node:stream";
import { type Calls, chooseTarget, MATLAB_FILES } from "@/lib/formats";
import { baseName, type FileEntry, invalid, isGuarded, type MatlabRun, Refusal } from "@/lib/model";
import { matlabOffers, readRun } from "../matlab/code";
import { identicalRepeats, matFileOf, tableOf } from "../matlab/exports";
import type { CallSummary } from "../matlab/saved-results";
import { firstJobOf } from "../result-checker";
import { csvDownload, streamOf } from "./downloads";
import { checkUploaded } from "./queueing";
import { type Call, ownerFilter, type UseCase } from "./use-case";

const MOST = { rows: 20_000, errors: 20, figures: 48 };
const PICTURES = [".png", ".jpg", ".jpeg", ".gif", ".svg"];

async function reachableRun(call: Call, id: number): Promise<MatlabRun> {
  const run = await call.store.findMatlabRun(id);
  if (!run || run.owner !== (ownerFilter(call) ?? run.owner))
    throw new Refusal("not-found", `There is no MATLAB run ${id}.`);
  call.audit.touches(run.owner);
  return run;
}

/** With the batch that holds its results. */
async function withResults(
  call: Call,
  id: number,
): Promise<{ batchId: number; calls: Calls; seed: number; saved: Map<number, CallSummary> }> {
  const run = await reachableRun(call, id);
  const { calls } = await call.matlab.codeOf(run);
  const batchId = (run.settings.isTrial ? run.batches.trial : run.batches.calls) ?? 0;
  return {
    batchId,
    calls: run.settings.isTrial ? { ...calls, count: 1 } : calls,
    seed: run.settings.seed,
    saved: await call.matlab.results.summarise(batchId),
  };
}

export const listMatlabOffers: UseCase<"listMatlabOffers"> = ({ loop, caller }) =>
  Promise.resolve({ offers: matlabOffers(loop.pool, caller.name) });

async function systemOfProgram({ blobs }: Call, entry: FileEntry | undefined): Promise<string> {
  return entry?.kind === "file" &&
    entry.sizeBytes > 1 &&
    (await blobs.slice(entry.hash, 0, 2)).toString("latin1") === "MZ"
    ? "WINDOWS"
    : "LINUX";
}

export const startMatlabRun: UseCase<"startMatlabRun"> = async (call, { settings, files, key }) => {
  await checkUploaded(call, files);
  const { calls, warnings } = await readRun(call, { settings, files });
  if (settings.indexedFiles.length > 0 && (settings.pack ?? 1) > 100)
    throw invalid("With numbered files, a job may have at most 100 calls.");
  const system = await systemOfProgram(
    call,
    files.find(({ path }) => path === settings.entry),
  );
  const target = chooseTarget(settings, matlabOffers(call.loop.pool, call.caller.name), system);
  const run = await call.store.createMatlabRun({ owner: call.caller.name, settings, target, files }, key);
  await call.matlab.advance(run);
  return { run, calls: calls.count, warnings };
};

export const getMatlabRun: UseCase<"getMatlabRun"> = async (call, { run: id }) => {
  const { fault: stuck } = await reachableRun(call, id);
  // What stood in the way, such as a quota, may have gone.
  if (stuck) await call.matlab.advance(id);
  else await call.matlab.settled();
  const run = await reachableRun(call, id);
  const { settings, target, batches, fault } = run;
  const [{ calls }, trial = null] = [await call.matlab.codeOf(run), await call.matlab.findingsOf(run)];
  return {
    id,
    name: settings.name.trim() || baseName(settings.entry),
    calls: calls.count,
    seed: settings.seed,
    target,
    batches,
    collates: settings.collate !== undefined,
    fault,
    trial,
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

export const getMatlabResults: UseCase<"getMatlabResults"> = async (call, { run }) => {
  const { batchId, calls, seed, saved } = await withResults(call, run);
  const { columns, rowAt } = tableOf(saved, calls, seed);
  const ended = [...saved.values()].filter(({ index }) => index >= 1 && index <= calls.count);
  const failed = ended.filter(({ error }) => error);
  const batch = await call.store.findBatch(batchId);
  const isChecked = batch && isGuarded(firstJobOf(batch, await call.plans.of(batchId)), "results");
  const pictures = await call.store.listOutputs({
    batchId,
    endings: PICTURES,
    withContent: false,
    limit: MOST.figures,
  });
  return {
    columns,
    rows: ended.slice(0, MOST.rows).map(({ index }) => rowAt(index)),
    succeeded: ended.length - failed.length,
    errors: failed.slice(0, MOST.errors).map(({ index, error }) => ({ index, error })),
    identical: isChecked ? identicalRepeats(saved, calls) : 0,
    figures: pictures.map(({ id, path, sizeBytes }) => ({ output: id, path, sizeBytes })),
  };
};

export const downloadMatlabTable: UseCase<"downloadMatlabTable"> = async (call, { run }) => {
  const { calls, seed, saved } = await withResults(call, run);
  const { columns, rowAt } = tableOf(saved, calls, seed);
  function* pages(): Generator<unknown[][]> {
    for (let first = 1; first <= calls.count; first += 1_000)
      yield Array.from({ length: Math.min(1_000, calls.count - first + 1) }, (_, at) => rowAt(first + at));
  }
  return csvDownload(
    "results.csv",
    columns.map(({ name }) => name),
    pages(),
    "program",
  );
};

export const downloadMatlabFile: UseCase<"downloadMatlabFile"> = async (call, { run }) => {
  const { batchId, calls, seed } = await withResults(call, run);
  return {
    name: MATLAB_FILES.results,
    body: streamOf(Readable.from(await matFileOf(call.matlab.results, batchId, calls, seed))),
  };
};
