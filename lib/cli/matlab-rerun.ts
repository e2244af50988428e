// `gleaner rerun` for a MATLAB run, whose unit is the call.

import { randomUUID } from "node:crypto";
import type { Client } from "@/lib/client";
import { describeChanges, namesOfChanges } from "@/lib/client/revision-words";
import { callsInList, changesOfRun } from "@/lib/formats";
import { countOf, type RevisionTarget, type Setting, someOf } from "@/lib/model";
import type { ReplyOf } from "@/lib/protocol";
import { patiently } from "./connection";
import { type Contents, withLocalFiles, withSettings } from "./matlab-corrections";
import { bringResults } from "./matlab-results";
import { print, tell } from "./terminal";

type Run = ReplyOf<"getMatlabRun">;

export interface MatlabRerunOptions {
  sameFiles?: boolean;
  try?: boolean;
  unfinished?: boolean;
  all?: boolean;
  calls?: string;
  set?: Setting[];
  dryRun?: boolean;
  wait?: boolean;
}

/** What the user typed: a batch of the run, or some of its jobs. */
interface Typed {
  batch: number;
  indices: number[] | undefined;
}

async function targetOf(client: Client, run: Run, options: MatlabRerunOptions): Promise<RevisionTarget> {
  if (options.calls !== undefined) return callsInList(options.calls, run.calls);
  if (!options.try) return options.all ? "all" : options.unfinished ? "unfinished" : "failed";
  const [first] = (await client.call("getMatlabResults", { run: run.id, index: 1 })).failures;
  if (!first) throw new Error(`No call of MATLAB run ${run.id} has failed, so there is nothing to try.`);
  return first.indices.slice(0, 1);
}

/** Gives the run's contents before and after, unless there is nothing to look for. */
async function correctionOf(
  client: Client,
  run: Run,
  { sameFiles, set }: MatlabRerunOptions,
): Promise<{ before: Contents; after: Contents } | undefined> {
  if (sameFiles && !set) return undefined;
  const before = await client.call("copyMatlabRun", { run: run.id });
  const { settings, files } = sameFiles ? before : await withLocalFiles(client, run, before);
  return { before, after: { files, settings: withSettings(settings, set ?? []) } };
}

function tellOfDryRun({ target, revisions }: Run, correction?: { before: Contents; after: Contents }): void {
  const { runtime = target.runtime, release = target.release } = correction?.after.settings ?? {};
  const changes =
    correction && changesOfRun({ ...correction.before, target }, { ...correction.after, target: { runtime, release } });
  if (!changes) return print("Nothing has changed.");
  print([`Revision ${revisions.length + 2} would be made:`, ...describeChanges(changes)].join("\n  "));
}

/** With the same files, a compiling, a trial or a collating that has failed is simply tried again. Says whether any was. */
async function rerunOtherStages(client: Client, { batches }: Run): Promise<boolean> {
  const stages = [batches.compile, batches.calls === undefined ? batches.trial : undefined, batches.collate];
  let hasAny = false;
  for (const batch of stages.filter((id) => id !== undefined)) {
    if ((await client.call("rerunBatch", { batch })).changed === 0) continue;
    print(`Queued batch ${batch} again.`);
    hasAny = true;
  }
  return hasAny;
}

export async function rerunMatlab(
  client: Client,
  id: number,
  typed: Typed,
  options: MatlabRerunOptions,
): Promise<void> {
  const run = await client.call("getMatlabRun", { run: id });
  const { batch, indices } = typed;
  if (indices && (options.try || options.unfinished || options.all || options.calls))
    throw new Error(
      "--try, --unfinished, --all and --calls choose the calls themselves, so give them a batch and no job.",
    );
  const calls = indices ? [] : await targetOf(client, run, options);
  const correction = await correctionOf(client, run, options);
  if (options.dryRun) return tellOfDryRun(run, correction);
  const request = { ...correction?.after, run: id, base: run.revisions.length + 1, calls, key: randomUUID() };
  const { revision, changes, warnings, ...reply } = await patiently(60, () => client.call("reviseMatlabRun", request));
  for (const warning of warnings) tell(warning);
  if (changes) tell([`In revision ${revision} of MATLAB run ${id}:`, ...describeChanges(changes)].join("\n  "));
  const isOfCalls = run.rounds.some((round) => round.batch === batch);
  const ofJobs = indices && (isOfCalls || !changes) && (await client.call("rerunBatch", { batch, indices })).changed;
  const count = reply.calls + (ofJobs || 0);
  const names = changes ? ` (${someOf(namesOfChanges(changes), 3)})` : "";
  if (count > 0) {
    const what = countOf(count, indices && !isOfCalls && !changes ? "job" : "call");
    print(`Queued again ${what} of MATLAB run ${id}${revision > 1 ? ` as revision ${revision}${names}` : ""}.`);
  } else if (changes) {
    const collating = run.collates ? " The collate function runs again once every call has succeeded." : "";
    print(`MATLAB run ${id} is now at revision ${revision}${names}, but no call has failed.${collating}`);
    tell("To start running calls again with it, add --unfinished. To run every call again, add --all.");
  } else if (!(await rerunOtherStages(client, run))) tell(`There is nothing to rerun in MATLAB run ${id}.`);
  if (options.wait) await bringResults(client, id);
}
