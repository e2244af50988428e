import { fork } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readdirSync, realpathSync, rmSync, statSync, writeFileSync } from "node:fs";
import { constants, tmpdir } from "node:os";
import { join } from "node:path";
import { Command } from "commander";
import type { Client } from "@/lib/client";
import { authorizationFor, type Target } from "@/lib/model";
import { AGENT_PATHS } from "@/lib/protocol";
import type { Replay, ReplayTask } from "@/lib/protocol/replay";
import { jobIdIn, target, wholeNumber } from "../arguments";
import { connect } from "../connection";
import { askForSecret } from "../secret-input";
import { tell } from "../terminal";

interface Options {
  to: string;
  attempt?: number;
  shell?: boolean;
}

export const replay = new Command("replay")
  .description("run a job again on this computer, with the files and settings that it had in the pool")
  .argument("<job>", "a job of yours, such as 12.7", target)
  .requiredOption("--to <folder>", "a new or empty folder in which to run the job")
  .option("--attempt <number>", "which attempt to replay (default: the latest that ran)", wholeNumber(1, 1e9))
  .option("--shell", "open a shell there, with the job's variables, in place of its program")
  .action(async (id: Target, { to, attempt, shell = false }: Options) => {
    checkIsFree(to);
    const client = connect();
    const job = jobIdIn(id) ?? (await onlyJobOf(client, id.batchId));
    const found = await client.call("getReplay", { job, attempt });
    if (found.isParallel && !shell)
      throw new Error(`Job ${job} is a parallel job, which needs its other nodes. With --shell, you get its folder.`);
    await addLogins(found.urls);
    const { ranOn, revision } = found;
    tell(
      ranOn
        ? `This is attempt ${found.attempt} of job ${job}, which had revision ${revision} on ${ranOn.machine}.`
        : `Job ${job} has yet to run. This is how it would, with revision ${revision}.`,
    );
    for (const notice of found.notices) tell(notice);
    mkdirSync(to, { recursive: true });
    const fileUrl = client.urlOf("downloadReplayFile", { job, hash: "HASH", attempt: found.attempt ?? undefined });
    process.exitCode = await runInAgent(await agentFor(client), {
      replay: found,
      portal: { url: client.url, token: client.token ?? "" },
      filePath: fileUrl.slice(client.url.length),
      folder: realpathSync(to),
      opensShell: shell,
    });
  });

function checkIsFree(folder: string): void {
  const found = statSync(folder, { throwIfNoEntry: false });
  if (found && (!found.isDirectory() || readdirSync(folder).length > 0))
    throw new Error(`${folder} is not an empty folder, and nothing in it is overwritten. Give --to a new one.`);
}

async function onlyJobOf(client: Client, batch: number): Promise<string> {
  const { kind, size } = await client.call("getBatch", { batch });
  if (kind === "jobs" && size === 1) return `${batch}.0`;
  throw new Error(`Name one of the jobs of ${batch}. gleaner history ${batch} lists those that have finished.`);
}

/** The portal never gives a stored password or token back, so the user is asked, once for each. */
async function addLogins(urls: Replay["urls"]): Promise<void> {
  const secrets = new Map<string, string>();
  for (const { request, login } of urls) {
    if (!login) continue;
    const { kind, address } = login;
    if (!process.stdin.isTTY && secrets.size === 0) tell(`Reading your ${kind} for ${address} from standard input.`);
    const secret = secrets.get(address) ?? (await askForSecret(`Your ${kind} for ${address}`));
    if (secret === "") throw new Error(`${request.shown} needs your ${kind} for ${address}, and none was given.`);
    secrets.set(address, secret);
    request.authorization = authorizationFor({ ...login, secret });
  }
}

/** The agent's program has the steps that prepare a job. It comes from the portal, whose version of them the job has had. */
async function agentFor(client: Client): Promise<string> {
  const folder = mkdtempSync(join(tmpdir(), "gleaner-"));
  process.once("exit", () => rmSync(folder, { recursive: true, force: true }));
  const file = join(folder, "gleaner-agent.cjs");
  writeFileSync(file, Buffer.from(await (await client.get(AGENT_PATHS.download)).arrayBuffer()));
  return file;
}

async function runInAgent(program: string, task: ReplayTask): Promise<number> {
  const agent = fork(program, ["replay"], { execArgv: [] });
  agent.send(task);
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"] as const) process.on(signal, () => agent.kill(signal));
  const [code, signal] = (await once(agent, "exit")) as [number | null, NodeJS.Signals];
  return code ?? 128 + constants.signals[signal];
}
