import { Command } from "commander";
import { joinWords } from "@/lib/classad";
import type { Client } from "@/lib/client";
import { describeFinish } from "@/lib/client/finish-words";
import { FINISHED_STATES, formatCount, type JobState, OPEN_STATES, type Target } from "@/lib/model";
import type { Batch, Job, WorkflowNode } from "@/lib/protocol";
import { jobIdIn, target } from "../arguments";
import { connect } from "../connection";
import { stateWordOf } from "../job-state";
import { printStory } from "../job-story";
import { allBatches, allJobs, allNodes, gather } from "../pages";
import { localTime, print, printJsonArray, printTable, tell } from "../terminal";

export const q = listing(
  "q",
  "list the jobs that have yet to finish",
  OPEN_STATES,
  "Nothing is waiting or running. gleaner history lists what has finished.",
);
export const history = listing("history", "list the jobs that have finished", FINISHED_STATES, "Nothing has finished.");

function listing(name: string, description: string, states: JobState[], whenEmpty: string): Command {
  return new Command(name)
    .description(description)
    .argument("[id]", "a batch or a job; without it, the table has a line for each batch", target)
    .option("--json", "print each job's ad")
    .option("--shared", "list the batches that others have shared with you")
    .action(async (id: Target | undefined, { json = false, shared }: { json?: boolean; shared?: boolean }) => {
      const client = connect();
      if (shared && !id) return printShared(client, states, json);
      if (json) return printJsonArray(adsOf(jobsOf(client, id, states, true)));
      if (id?.index !== undefined && states === FINISHED_STATES) return printStory(client, `${id.batchId}.${id.index}`);
      if (id) await printJobs(client, id, states, whenEmpty);
      const estimate =
        id && states === OPEN_STATES ? await client.call("getFinishTime", { batch: id.batchId }) : undefined;
      if (estimate?.range) tell(describeFinish(estimate, Date.now()).headline);
      if (id) return;
      const rows = (await gather(allBatches(client, { states: states.join() }))).map(batchRow);
      if (rows.length === 0) tell(whenEmpty);
      else printTable(BATCH_HEADINGS, rows);
    });
}

async function printShared(client: Client, states: JobState[], json: boolean): Promise<void> {
  const batches = await gather(allBatches(client, { states: states.join(), shared: "only" }));
  async function* allTheirJobs(): AsyncGenerator<Job> {
    for (const { id } of batches) yield* jobsOf(client, { batchId: id }, states, true);
  }
  if (json) await printJsonArray(adsOf(allTheirJobs()));
  else if (batches.length === 0) tell("No such batch is shared with you.");
  else printTable(BATCH_HEADINGS, batches.map(batchRow));
}

const MOST_ROWS = 10_000;

async function printJobs(client: Client, id: Target, states: JobState[], whenEmpty: string): Promise<void> {
  const isWorkflow = (await client.call("getBatch", { batch: id.batchId })).kind === "workflow";
  const nodes = isWorkflow
    ? (await gather(allNodes(client, id.batchId))).filter(({ state }) => states.includes(state))
    : [];
  const jobs = await gather(jobsOf(client, id, states, false), MOST_ROWS + 1);
  if (nodes.length > 0) printTable(NODE_HEADINGS, nodes.map(nodeRow));
  if (nodes.length > 0 && jobs.length > 0) print("");
  if (jobs.length > 0) printTable(JOB_HEADINGS, jobs.slice(0, MOST_ROWS).map(jobRow));
  if (jobs.length > MOST_ROWS) tell(`These are the first ${formatCount(MOST_ROWS)}. --json lists them all.`);
  if (nodes.length + jobs.length === 0) tell(whenEmpty);
}

const NODE_HEADINGS = ["NODE", "STATE", "STEP", "BATCH", "RETRIES", "NOTE"];

function nodeRow({ name, state, step, batch, retries, reason }: WorkflowNode): Row {
  return [name, state === "active" ? "running" : state, batch === null ? "" : step, batch ?? "", retries, reason ?? ""];
}

async function* jobsOf(client: Client, id: Target | undefined, states: JobState[], ads: boolean): AsyncGenerator<Job> {
  const job = id && jobIdIn(id);
  if (job) yield* [await client.call("getJob", { job })].filter(({ state }) => states.includes(state));
  else yield* allJobs(client, { batch: id?.batchId, states: states.join(), ads });
}

async function* adsOf(jobs: AsyncIterable<Job>): AsyncGenerator<unknown> {
  for await (const { ad } of jobs) yield ad;
}

type Row = (string | number)[];

const BATCH_HEADINGS = [
  "BATCH",
  "NAME",
  "OWNER",
  "SUBMITTED",
  "QUEUED",
  "RUNNING",
  "HELD",
  "SUCCEEDED",
  "FAILED",
  "CANCELLED",
];

function batchRow({ id, name, owner, submittedAt, counts }: Batch): Row {
  return [
    id,
    name,
    owner,
    localTime(submittedAt),
    counts.queued + counts.blocked,
    counts.active,
    counts.held,
    counts.succeeded,
    counts.failed,
    counts.cancelled,
  ];
}

const JOB_HEADINGS = ["JOB", "STATE", "MACHINE", "STARTS", "SECONDS", "COMMAND", "NOTE"];

function jobRow(job: Job): Row {
  const { id, revision, machine, starts, runSeconds, command, reason, notices } = job;
  const note = [revision > 1 && `Revision ${revision}`, reason, ...notices].filter(Boolean).join(". ");
  return [
    id,
    stateWordOf(job),
    machine ?? "",
    starts,
    runSeconds?.toFixed(1) ?? "",
    joinWords(command).slice(0, 60),
    note,
  ];
}
