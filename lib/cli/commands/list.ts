import { Command } from "commander";
import { joinWords } from "@/lib/classad";
import type { Client } from "@/lib/client";
import { FINISHED_STATES, type JobState, OPEN_STATES, type Target } from "@/lib/model";
import type { Batch, Job } from "@/lib/protocol";
import { jobIdIn, target } from "../arguments";
import { connect } from "../connection";
import { allJobs } from "../pages";
import { localTime, printJsonArray, printTable, tell } from "../terminal";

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
    .action(async (id: Target | undefined, { json = false }: { json?: boolean }) => {
      const client = connect();
      if (json) return printJsonArray(adsOf(jobsOf(client, id, states, true)));
      const rows = id
        ? await rowsOf(jobsOf(client, id, states, false), jobRow)
        : await rowsOf(batchesWith(client, states), batchRow);
      if (rows.length === 0) tell(whenEmpty);
      else printTable(id ? JOB_HEADINGS : BATCH_HEADINGS, rows);
    });
}

async function* jobsOf(client: Client, id: Target | undefined, states: JobState[], ads: boolean): AsyncGenerator<Job> {
  const job = id && jobIdIn(id);
  if (job) yield* [await client.call("getJob", { job })].filter(({ state }) => states.includes(state));
  else yield* allJobs(client, { batch: id?.batchId, states: states.join(), ads });
}

async function* adsOf(jobs: AsyncIterable<Job>): AsyncGenerator<unknown> {
  for await (const { ad } of jobs) yield ad;
}

async function* batchesWith(client: Client, states: JobState[]): AsyncGenerator<Batch> {
  for (let before: number | null | undefined; before !== null;) {
    const page = await client.call("listBatches", { before, states: states.join(), limit: 1_000 });
    yield* page.batches;
    before = page.next;
  }
}

type Row = (string | number)[];

async function rowsOf<Item>(items: AsyncIterable<Item>, rowOf: (item: Item) => Row): Promise<Row[]> {
  const rows: Row[] = [];
  for await (const item of items) rows.push(rowOf(item));
  return rows;
}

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

function jobRow({ id, state, machine, starts, runSeconds, command, reason, notices }: Job): Row {
  const note = [reason, ...notices].filter(Boolean).join(". ");
  return [
    id,
    state === "active" ? "running" : state,
    machine ?? "",
    starts,
    runSeconds?.toFixed(1) ?? "",
    joinWords(command).slice(0, 60),
    note,
  ];
}
