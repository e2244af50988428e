import { execFile } from "node:child_process";
import { setTimeout as sleep } from "node:timers/promises";
import { GLEANER, type Testbed } from "./testbed";
import { MISTAKE, type Work } from "./work";

/** Far beyond any fault, so that a pool which has stopped ends the run. */
const LONGEST_COMMAND_MS = 150_000;
const MOST_TRIES = 20;

/** What the CLI says when nothing has failed: counts, advice, and why jobs are still waiting. */
const NO_FAILURE =
  /^(Batch \d+: |[\d,]+ outputs? (is|are) in |Held jobs will not run until|If something needs correcting)/;
/** What it says of the jobs that were meant to fail. */
const OF_THE_MISTAKE = new RegExp(`^(\\d+\\.\\d+.*: failed: ${MISTAKE}$|Correct the mistake here, )`);

export interface Outcome {
  batch: number;
  /** Every failure that the CLI told of. */
  complaints: string[];
}

/** Does what a user would: submits and waits, tries again after an error, corrects a mistake, and releases what is held. */
export async function seeThrough({ user }: Testbed, work: Work): Promise<Outcome> {
  const complaints: string[] = [];
  const gleaner = async (...args: string[]): Promise<Ran> => {
    const ran = await runCli(args, work.folder, user.env);
    const lines = ran.stderr.split("\n").filter((line) => line !== "" && !NO_FAILURE.test(line));
    const unplanned = work.kind === "corrected" ? lines.filter((line) => !OF_THE_MISTAKE.test(line)) : lines;
    complaints.push(...unplanned.filter((line) => !ran.isSuccess || line.endsWith(" Trying again.")));
    return ran;
  };
  let batch: string | undefined;
  let lacksData = work.kind === "data set";
  for (let tries = 0; tries < MOST_TRIES; tries++, await sleep(1_000)) {
    if (lacksData) lacksData = !(await gleaner("data", "put", "tables", "tables")).isSuccess;
    if (lacksData) continue;
    const { isSuccess, stdout, stderr } = await (batch
      ? gleaner("wait", batch)
      : gleaner("submit", "--wait", "job.sub"));
    batch ??= /as batch (\d+)/.exec(stdout)?.[1];
    const hasFailures = stderr.includes("run what failed again: gleaner rerun");
    if (isSuccess || (hasFailures && work.kind !== "corrected")) return { batch: Number(batch), complaints };
    if (batch && hasFailures) {
      if (!stderr.includes(MISTAKE)) throw new Error(`gleaner wait did not say why jobs had failed:\n${stderr}`);
      work.correct();
      await gleaner("rerun", batch);
    }
    if (batch && stderr.includes("gleaner release")) await gleaner("release", batch);
  }
  throw new Error(`The user gave up after ${MOST_TRIES} tries: ${complaints.at(-1)}`);
}

interface Ran {
  isSuccess: boolean;
  stdout: string;
  stderr: string;
}

export function runCli(args: string[], cwd: string, env: Record<string, string>): Promise<Ran> {
  const options = { cwd, env: env as NodeJS.ProcessEnv, timeout: LONGEST_COMMAND_MS };
  return new Promise((resolve, reject) =>
    execFile(process.execPath, [GLEANER, ...args], options, (error, stdout, stderr) =>
      error?.killed
        ? reject(new Error(`gleaner ${args.join(" ")} did not end. It said:\n${stderr}`))
        : resolve({ isSuccess: !error, stdout, stderr }),
    ),
  );
}
