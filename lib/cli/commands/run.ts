import { setTimeout as sleep } from "node:timers/promises";
import { Command } from "commander";
import type { Client } from "@/lib/client";
import { literally } from "@/lib/model";
import type { Job } from "@/lib/protocol";
import { CommandReader } from "../command-line/jobs";
import { LiveStream } from "../command-line/live-stream";
import { NamedFiles, noFiles } from "../command-line/named-files";
import { type CommandOptions, nameFor, termsIn, withCommandOptions } from "../command-line/options";
import { sendCommands } from "../command-line/send";
import { savedStandardInput } from "../command-line/standard-input";
import { tellOfUnsent, Waiting } from "../command-line/waiting";
import { connect, patiently } from "../connection";
import { OUTAGE_SECONDS } from "../fetcher";
import { statsOfStream, tell } from "../terminal";

const POLL_MS = 200;
/** As `docker run` and `timeout` have it, for a job that has not ended with a code of its own. */
const NO_CODE = 125;

export const run = withCommandOptions(
  new Command("run")
    .description("run one command in the pool, with the files that it names, as if it ran here")
    .usage("[options] -- <command...>")
    .argument("<command...>"),
)
  .option("--stdin", "wait for standard input, and give it to the job (default: if any comes within a second)")
  .option("--no-stdin", "give the job no standard input")
  .action(async (words: string[], options: CommandOptions & { stdin?: boolean }) => {
    const named = new NamedFiles(process.cwd());
    const terms = termsIn(options);
    const commands = new CommandReader(named, options).single(words);
    const client = connect();
    const stdin = await savedStandardInput(options.stdin);
    const input = stdin && named.takePath(stdin, noFiles(), "input");
    if (input) terms.settings.unshift({ key: "input", value: literally(input) });
    const name = nameFor(words, options);
    const job = await attend(client, await sendCommands(client, { ...terms, ...commands, name }, named), named);
    if (job.state === "failed") tellOfUnsent(job, named);
  });

/** Sets the exit code. */
async function attend(client: Client, batch: number, named: NamedFiles): Promise<Job> {
  const id = `${batch}.0`;
  const waiting = await Waiting.open(client, batch, "job", named);
  const streams = (["stdout", "stderr"] as const).map((name) => ({ name, live: new LiveStream(client, id, name) }));
  // What has gone into a file cannot be taken back if the job starts again, so a file gets only the last attempt's.
  const shownLive = streams.filter(({ name }) => name === "stderr" || !statsOfStream(1)?.isFile());
  const ended = new AbortController();
  const showing = showLive(
    waiting,
    shownLive.map(({ live }) => live),
    ended.signal,
  );
  await Promise.all([showing, untilSettled(waiting).finally(() => ended.abort())]);
  for (const { name, live } of streams) await live.finish(waiting.streams.get(0)?.[name]);

  const job = await patiently(OUTAGE_SECONDS, () => client.call("getJob", { job: id }));
  const code = codeOf(job);
  if (job.state !== "succeeded" && (code === NO_CODE || !job.exit || "signal" in job.exit))
    tell(`Job ${id} ${job.state === "failed" ? "has failed" : `is ${job.state}`}: ${job.reason}`);
  if (job.state === "held") tell(`To go on: gleaner release ${batch}. For what it has written: gleaner fetch ${batch}`);
  for (const notice of job.notices) tell(notice);
  const hasAllFiles = waiting.follower.fetcher.report(true);
  process.exitCode = code || (hasAllFiles ? 0 : NO_CODE);
  return job;
}

async function untilSettled(waiting: Waiting): Promise<void> {
  for (;;) {
    const counts = await waiting.follower.catchUp();
    if (!(await waiting.follower.isMoving(counts))) return;
    await waiting.untilChanged(counts);
  }
}

async function showLive(waiting: Waiting, streams: LiveStream[], ended: AbortSignal): Promise<void> {
  while (await sleep(POLL_MS, true, { signal: ended }).catch(() => false)) {
    await waiting.interrupt.question;
    if (waiting.follower.batch.counts.active > 0) await Promise.all(streams.map((stream) => stream.catchUp()));
  }
}

function codeOf({ state, exit }: Job): number {
  if (!exit) return NO_CODE;
  if ("signal" in exit) return 128 + exit.signal;
  if (state === "succeeded") return exit.code;
  // A code from Windows may have nothing in its lowest byte, which is all that other systems keep.
  return (process.platform === "win32" ? exit.code : exit.code & 255) || NO_CODE;
}
