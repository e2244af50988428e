import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { Command } from "commander";
import { Client } from "@/lib/client";
import { isOpen, type Target } from "@/lib/model";
import { CHUNK_BYTES, type Job, type ReplyOf } from "@/lib/protocol";
import { jobIdIn, target, wholeNumber } from "../arguments";
import { checkAttempt } from "../attempt-choice";
import { connect, patiently } from "../connection";
import { OUTAGE_SECONDS } from "../fetcher";
import { latestHere, OR_LATEST } from "../latest-here";
import { allJobs, gather } from "../pages";
import { tell } from "../terminal";

export interface TailOptions {
  follow?: boolean;
  stderr?: boolean;
  /** An earlier one. */
  attempt?: number;
  /** How much of what is there already to show. */
  bytes: number;
}

export const tail = new Command("tail")
  .description("show the end of a job's output, while it runs or afterwards")
  .argument("[id]", `a job, or a batch or a workflow for its first job that is running ${OR_LATEST}`, target)
  .option("-f, --follow", "go on until the job, or the workflow, ends")
  .option("--stderr", "show standard error instead")
  .option("--attempt <number>", "show an earlier attempt at the job", wholeNumber(1, 2 ** 31 - 1))
  .option("-c, --bytes <count>", "how many bytes of the end to show", wholeNumber(1, Number.MAX_SAFE_INTEGER), 8_192)
  .action(async (id: Target | undefined, options: TailOptions) => {
    const client = connect();
    await showTail(client, id ?? (await latestHere(client)), options);
  });

async function jobToShow(client: Client, batch: number): Promise<string> {
  const first = async (states?: string): Promise<string | undefined> =>
    (await client.call("listJobs", { batch, states, limit: 1 })).jobs[0]?.id;
  return (await first("active")) ?? (await first()) ?? `${batch}.0`;
}

export async function showTail(client: Client, id: Target, options: TailOptions): Promise<void> {
  if (options.attempt !== undefined) {
    await checkAttempt(client, jobIdIn(id), options.attempt);
    return void (await showJob(client, jobIdIn(id) ?? "", { ...options, follow: false }));
  }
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
async function showJob(client: Client, job: string, options: TailOptions): Promise<boolean> {
  const { follow, stderr, bytes } = options;
  const stream = stderr ? "stderr" : "stdout";
  let shown: { attempt: number; to: number; isCut?: boolean } | undefined;
  for (;;) {
    const read = (from: number): Promise<ReplyOf<"readStream">> =>
      patiently(OUTAGE_SECONDS, () => client.call("readStream", { job, stream, from, attempt: options.attempt }));
    let reply = await read(shown?.to ?? -bytes);
    const { state, attempt, wholeBytes } = reply;
    if (shown && shown.to > 0 && attempt !== shown.attempt) {
      tell(`Job ${job} has started again, as attempt ${attempt}.`);
      shown = { attempt, to: 0 };
      continue;
    }
    // The job has been stopped, and only the start and the end are kept. So what is left to show counts from the end.
    if (shown && shown.to > 0 && !shown.isCut && wholeBytes !== undefined)
      reply = await read(shown.to < wholeBytes ? shown.to - wholeBytes : wholeBytes);
    const piece = Buffer.from(reply.content, "base64");
    if (!shown && options.attempt === undefined && state !== "active" && isOpen(state))
      tell(
        `Job ${job} is ${state}${piece.length > 0 ? `. Its attempt ${attempt} printed:` : ", so it has no output to show yet."}`,
      );
    if (!process.stdout.write(piece)) await once(process.stdout, "drain");
    shown = { attempt, to: reply.from + piece.length, isCut: wholeBytes !== undefined };
    if (piece.length === CHUNK_BYTES) continue;
    if (!follow || (state !== "active" && state !== "queued")) return shown.to > 0;
    await sleep(300);
  }
}
