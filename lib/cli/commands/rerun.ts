import { Command, Option } from "commander";
import type { Client } from "@/lib/client";
import { describeChanges, namesOfChanges } from "@/lib/client/revision-words";
import { countOf, isUnchanged, type RevisionTarget, type Setting, someOf, type Target } from "@/lib/model";
import type { Batch, ReplyOf } from "@/lib/protocol";
import { target } from "../arguments";
import { connect } from "../connection";
import { type Corrections, correctionsIn, isInFolderOf, withSettings } from "../corrections";
import { latestHere, OR_LATEST } from "../latest-here";
import { allNodes, gather } from "../pages";
import { settingIn } from "../reading";
import { print, tell } from "../terminal";
import { waitFor } from "./wait";

export interface RerunOptions {
  sameFiles?: boolean;
  try?: boolean;
  unfinished?: boolean;
  all?: boolean;
  node?: string[];
  calls?: string;
  set?: Setting[];
  lookUpAgain?: boolean;
  dryRun?: boolean;
  wait?: boolean;
}

const CHOICES = ["try", "unfinished", "all", "node", "calls"];
const choice = (flags: string, description: string): Option => {
  const option = new Option(flags, description);
  return option.conflicts(CHOICES.filter((name) => name !== option.attributeName()));
};

export const rerun = new Command("rerun")
  .description(
    "run failed and cancelled jobs again, with the corrections that you have made in the folder that you submitted from",
  )
  .argument("[id...]", `batches, workflows or jobs ${OR_LATEST}`, (text: string, ids: Target[] = []) => [
    ...ids,
    target(text),
  ])
  .option("--same-files", "send no changed files from this folder")
  .addOption(choice("--try", "run only one of the failed jobs, and leave the others as they are"))
  .addOption(choice("--unfinished", "also start running jobs again, and release held ones"))
  .addOption(choice("--all", "run every job again, even those that have succeeded"))
  .addOption(
    choice("--node <name>", "run only this node of a workflow (repeatable)").argParser(
      (name: string, all: string[] = []) => [...all, name],
    ),
  )
  .addOption(choice("--calls <list>", "run only these calls of a MATLAB run, such as 3,10-20"))
  .option(
    "--set <line>",
    'change a setting, as in "request_memory = 4 GB" (repeatable)',
    (text, all: Setting[] = []) => [...all, settingIn(text, "--set")],
  )
  .option("--look-up-again", "use the newest versions of the batch's images, data sets and named software")
  .option("--dry-run", "only say what has changed")
  .option("--wait", "then wait for the jobs, and fetch their outputs")
  .action(async (given: Target[], options: RerunOptions) => {
    const client = connect();
    const ids = given.length > 0 ? given : [await latestHere(client)];
    const awaited: Target[] = [];
    for (const batchId of new Set(ids.map((id) => id.batchId))) {
      const own = ids.filter((id) => id.batchId === batchId);
      const indices = own.every(({ index }) => index !== undefined)
        ? own.flatMap(({ index }) => index ?? [])
        : undefined;
      const batch = await client.call("getBatch", { batch: batchId });
      if (await rerunIfMatlab(client, batch, indices, options)) continue;
      const run = await targetOf(client, batch, indices, options);
      await rerunIn(client, batch, run, options);
      const isOneJob = batch.kind === "jobs" && Array.isArray(run) && run.length === 1;
      awaited.push({ batchId, index: isOneJob ? run[0] : undefined });
    }
    if (options.wait && !options.dryRun) for (const id of awaited) await waitFor(client, id);
  });

/** Says whether the batch is a stage of a MATLAB run. Runs may share a compiling, which then stands for the latest. */
async function rerunIfMatlab(
  client: Client,
  { id, owner, matlabRun }: Batch,
  indices: number[] | undefined,
  options: RerunOptions,
): Promise<boolean> {
  const run = matlabRun ?? (await client.call("listMatlabRuns", { batch: id, limit: 1 })).runs[0]?.id;
  if (run === undefined && options.calls) throw new Error(`${id} is not part of a MATLAB run, so it has no calls.`);
  if (run === undefined) return false;
  if (options.node) throw new Error(`Batch ${id} is not a workflow, so it has no nodes.`);
  const sameFiles = options.sameFiles || owner !== (await client.call("getMe", {})).name;
  await (await import("../matlab-rerun")).rerunMatlab(client, run, { batch: id, indices }, { ...options, sameFiles });
  return true;
}

async function targetOf(
  client: Client,
  { id, kind }: Batch,
  indices: number[] | undefined,
  options: RerunOptions,
): Promise<RevisionTarget> {
  if (indices && kind === "workflow")
    throw new Error(`${id} is a workflow, whose jobs are in batches of their own. Choose a node with --node NAME.`);
  if (indices && (options.try || options.unfinished || options.all))
    throw new Error("--try, --unfinished and --all choose the jobs themselves, so give them a batch and no job.");
  if (options.node && kind !== "workflow") throw new Error(`Batch ${id} is not a workflow, so it has no nodes.`);
  if (options.node) return numbersOfNodes(client, id, options.node);
  if (options.try) return [await firstToHaveFailed(client, id, kind)];
  return indices ?? (options.all ? "all" : options.unfinished ? "unfinished" : "failed");
}

async function numbersOfNodes(client: Client, workflow: number, names: string[]): Promise<number[]> {
  const nodes = await gather(allNodes(client, workflow));
  return names.map((name) => {
    const node = nodes.find((each) => each.name === name);
    if (!node)
      throw new Error(
        `Workflow ${workflow} has no node ${name}. Its nodes are ${someOf(nodes.map((each) => each.name))}.`,
      );
    return node.number;
  });
}

async function firstToHaveFailed(client: Client, batch: number, kind: Batch["kind"]): Promise<number> {
  for (const state of ["failed", "held", "cancelled"] as const) {
    const found =
      kind === "workflow"
        ? (await client.call("listNodes", { batch, state, limit: 1 })).nodes[0]?.number
        : (await client.call("listJobs", { batch, states: state, limit: 1 })).jobs[0]?.index;
    if (found !== undefined) return found;
  }
  throw new Error(`Nothing in ${batch} has failed, so there is nothing to try.`);
}

const nameOf = ({ id, kind }: Batch): string => `${kind === "workflow" ? kind : "batch"} ${id}`;

async function rerunIn(client: Client, batch: Batch, run: RevisionTarget, options: RerunOptions): Promise<void> {
  const { id, kind, part, currentRevision, latestRevision } = batch;
  const isOwn = !part && batch.owner === (await client.call("getMe", {})).name;
  const corrections = isOwn ? await correctionsOf(client, batch, options) : {};
  const isPlain =
    !corrections.template &&
    !corrections.files &&
    !options.set &&
    !options.lookUpAgain &&
    !options.dryRun &&
    (run === "failed" || (Array.isArray(run) && kind === "jobs")) &&
    (!isOwn || options.sameFiles || currentRevision === latestRevision);
  if (isPlain) {
    const { changed } = await client.call("rerunBatch", { batch: id, indices: Array.isArray(run) ? run : undefined });
    return report(batch, run, changed, "");
  }
  const reply = await client.call("reviseBatch", {
    ...corrections,
    batch: id,
    base: latestRevision,
    run,
    isFromFolder: true,
    looksUpAgain: options.lookUpAgain,
    isDryRun: options.dryRun,
  });
  reportRevision(batch, run, reply, options);
}

async function correctionsOf(client: Client, batch: Batch, { sameFiles, set }: RerunOptions): Promise<Corrections> {
  if ((sameFiles || batch.folder === null) && !set) return {};
  const latest = await client.call("getRevision", { batch: batch.id, revision: batch.latestRevision });
  if (set && !latest.template)
    throw new Error("A workflow's settings are in its files. Correct those, and leave out --set.");
  const isHere = isInFolderOf(batch, latest.template?.source?.typedIn);
  if (!isHere && !sameFiles && batch.folder !== null)
    tell(`It keeps the files that it has. To send corrected files, run this in ${batch.folder}`);
  if (isHere && !sameFiles) return correctionsIn(client, batch, latest, set);
  return set && latest.template ? { template: withSettings(batch, latest.template, set) } : {};
}

function report(batch: Batch, run: RevisionTarget, changed: number, how: string): void {
  const [index, ...others] = Array.isArray(run) && batch.kind === "jobs" ? run : [];
  const job = index === undefined || others.length > 0 ? undefined : `job ${batch.id}.${index}`;
  if (changed === 0) tell(`There is nothing to rerun in ${job ?? nameOf(batch)}.`);
  else if (batch.kind === "workflow") print(`Resumed ${nameOf(batch)}${how}, with ${countOf(changed, "node")} to run.`);
  else print(`Queued again ${job ?? `${countOf(changed, "job")} of ${nameOf(batch)}`}${how}.`);
}

function reportRevision(
  batch: Batch,
  run: RevisionTarget,
  reply: ReplyOf<"reviseBatch">,
  { dryRun }: RerunOptions,
): void {
  const { revision, changed, changes } = reply;
  const isNew = revision > batch.latestRevision;
  const lines = describeChanges(changes).map((line) => `  ${line}`);
  if (dryRun)
    return print(isNew ? [`Revision ${revision} would be made:`, ...lines].join("\n") : "Nothing has changed.");
  if (!isNew && !isUnchanged(changes))
    return tell(
      `No job of ${nameOf(batch)} has failed, so it has not taken ${someOf(namesOfChanges(changes), 3)}. To run them all again, add --all.`,
    );
  if (isNew) tell([`In revision ${revision} of ${nameOf(batch)}:`, ...lines].join("\n"));
  const how = revision > 1 ? ` as revision ${revision}${isNew ? ` (${someOf(namesOfChanges(changes), 3)})` : ""}` : "";
  const isTakenUp = changed === 0 && !Array.isArray(run) && revision > batch.currentRevision;
  if (isTakenUp) print(`The jobs of ${nameOf(batch)} that have yet to start will run${how}.`);
  else report(batch, run, changed, how);
  if (Array.isArray(run) && revision > batch.currentRevision && changed < batch.size - batch.counts.succeeded)
    tell(`To give it to the others too: gleaner rerun ${batch.id}`);
}
