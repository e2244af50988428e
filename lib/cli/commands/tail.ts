import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { Command } from "commander";
import { Client } from "@/lib/client";
import { isOpen, type Target } from "@/lib/model";
import { CHUNK_BYTES, type Job } from "@/lib/protocol";
import { jobIdIn, target, wholeNumber } from "../arguments";
import { connect, patiently } from "../connection";
import { OUTAGE_SECONDS } from "../fetcher";
import { allJobs, gather } from "../pages";
import { tell } from "../terminal";

export interface TailOptions {
  follow?: boolean;
  stderr?: boolean;
  /** How much of what is there already to show. */
  bytes: number;
}

export const tail = new Command("tail")
  .description("show the end of a job's output, while it runs or afterwards")
  .argument("<id>", "a job, or a batch or a workflow for its first job that is running", target)
  .option("-f, --follow", "go on until the job, or the workflow, ends")
  .option("--stderr", "standard error instead")
  .option("-c, --bytes <count>", "how much of the end", wholeNumber(1, Number.MAX_SAFE_INTEGER), 8_192)
  .action((id: Target, options: TailOptions) => showTail(connect(), id, options));

async function jobToShow(client: Client, batch: number): Promise<string> {
  const first = async (states?: string): Promise<string | undefined> =>
    (await client.call("listJobs", { batch, states, limit: 1 })).jobs[0]?.id;
  return (await first("active")) ?? (await first()) ?? `${batch}.0`;
}

export async function showTail(client: Client, id: Target, options: TailOptions): Promise<void> {
  // To HTCondor a workflow is the job `12.0`.
  if (!id.index && (await client.call("getBatch", { batch: id.batchId })).kind === "workflow")
    return showWorkflow(client, id.batchId, options);
  await showJob(client, jobIdIn(id) ?? (await jobToShow(client, id.batchId)), options);
}

/** A workflow has no output of its own, so this shows a node's, and says whose. */
async function showWorkflow(client: Client, id: number, options: TailOptions): Promise<void> {
  let job = await tellingJobOf(client, id);
  if (!job) tell(`Workflow ${id} has yet to queue a job, so it has no output to show.`);
  do {
    if (job) await showNode(client, job, options);
    job = options.follow ? await jobAfter(client, id, job) : undefined;
  } while (job);
}

async function showNode(client: Client, job: Job, options: TailOptions): Promise<void> {
  const { part } = await client.call("getBatch", { batch: job.batch });
  tell(`Node ${part?.node}, ${part?.step === "job" ? "" : `${part?.step.toUpperCase()} script, `}job ${job.id}:`);
  if (!(await showJob(client, job.id, options)))
    tell(`It has written nothing to standard ${options.stderr ? "error" : "output"}.`);
}

/** The first that is running, else the last that failed, else the last of all. */
async function tellingJobOf(client: Client, batch: number): Promise<Job | undefined> {
  const [running] = (await client.call("listJobs", { batch, states: "active", limit: 1 })).jobs;
  if (running) return running;
  const jobs = await gather(allJobs(client, { batch }));
  const { counts } = await client.call("getBatch", { batch });
  return (counts.failed > 0 ? jobs.findLast(({ state }) => state === "failed") : undefined) ?? jobs.at(-1);
}

/** Waits for the workflow's next job, unless nothing is left that would run by itself. */
async function jobAfter(client: Client, batch: number, last: Job | undefined): Promise<Job | undefined> {
  for (let afterRevision: number | undefined; ;) {
    const { counts, revision } = await patiently(OUTAGE_SECONDS, () =>
      client.call("getBatch", { batch, afterRevision }),
    );
    const [next] = (await client.call("listJobs", { batch, after: last?.id, limit: 1 })).jobs;
    if (next || counts.queued + counts.active === 0) return next;
    afterRevision = revision;
  }
}

/** Says whether there was anything to show. */
async function showJob(client: Client, job: string, { follow, stderr, bytes }: TailOptions): Promise<boolean> {
  const stream = stderr ? "stderr" : "stdout";
  let shown: { attempt: number; to: number } | undefined;
  for (;;) {
    const { state, attempt, from, content } = await patiently(OUTAGE_SECONDS, () =>
      client.call("readStream", { job, stream, from: shown?.to ?? -bytes }),
    );
    if (shown && shown.to > 0 && attempt !== shown.attempt) {
      tell(`Job ${job} has started again, as attempt ${attempt}.`);
      shown = { attempt, to: 0 };
      continue;
    }
    const piece = Buffer.from(content, "base64");
    if (!process.stdout.write(piece)) await once(process.stdout, "drain");
    if (!shown && state !== "active" && isOpen(state) && piece.length === 0)
      tell(`Job ${job} is ${state}, so it has no output to show yet.`);
    shown = { attempt, to: from + piece.length };
    if (piece.length === CHUNK_BYTES) continue;
    if (!follow || (state !== "active" && state !== "queued")) return shown.to > 0;
    await sleep(300);
  }
}
