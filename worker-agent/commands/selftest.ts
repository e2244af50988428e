import { accessSync, constants } from "node:fs";
import { tmpdir } from "node:os";
import { resolve } from "node:path";
import { Command, Option } from "commander";
import { countOf, type SelftestCheck, SLEEP_DEPTHS, type SleepDepth } from "@/lib/model";
import { Fatal } from "../errors";
import { systemPower, systemService } from "../platform";
import { verdictOf } from "../selftest/check";
import { isAgentRunningIn, type Progress, testRunningAgent } from "../selftest/requests";
import { ALARM_SECONDS, sleepAndWake } from "../selftest/sleep";
import { testStandalone } from "../selftest/standalone";
import { addFolder } from "./options";

interface Options {
  dir?: string;
  json?: boolean;
  share: string[];
  sleep?: SleepDepth;
  sleepCommand?: string;
}

type Report = (check: SelftestCheck) => void;

const tell = (notice: string): void => void process.stderr.write(`${notice}\n`);

function linesFor({ name, ok, detail, remedy }: SelftestCheck): string {
  const verdict = `${ok ? "Passed" : "FAILED"}  ${name.padEnd(14)}`;
  return `${verdict}${detail}\n${remedy ? `${" ".repeat(verdict.length)}Remedy: ${remedy}\n` : ""}`;
}

function summaryOf(checks: SelftestCheck[], { sleep }: Options): string {
  const failed = checks.filter(({ ok }) => !ok).length;
  const all = countOf(checks.length, "check");
  const verdict = failed === 0 ? `All ${all} passed.` : `${failed} of ${all} failed.`;
  return sleep ? verdict : `${verdict} Sleep and wake-up are tried only with --sleep.`;
}

const asJson = (checks: SelftestCheck[]): string =>
  JSON.stringify({
    checks: checks.map(({ name, ok, detail, remedy }) => ({
      name,
      ok,
      detail: remedy ? `${detail} ${remedy}` : detail,
    })),
  });

/** Nothing, on a system that has no service. */
function serviceFolder(): string | undefined {
  try {
    return systemService().folder;
  } catch {
    return undefined;
  }
}

function isWritable(folder: string): boolean {
  try {
    accessSync(folder, constants.W_OK);
    return true;
  } catch {
    return false;
  }
}

/** Gives what the running agent has said of itself, if there is one. */
async function testJobs({ dir, share }: Options, report: Report): Promise<Progress | undefined> {
  const stopped = new AbortController();
  const stop = (): void => stopped.abort();
  const folder = dir === undefined ? serviceFolder() : resolve(dir);
  process.on("SIGINT", stop).on("SIGTERM", stop);
  try {
    if (folder && (await isAgentRunningIn(folder))) {
      tell(`Testing the agent that is running in ${folder}. Its jobs go on.`);
      return await testRunningAgent(folder, stopped.signal, report);
    }
    const parent = folder && (dir !== undefined || isWritable(folder)) ? folder : tmpdir();
    tell(`No agent is running${folder ? ` in ${folder}` : ""}, so this tests what one would do with your rights.`);
    await testStandalone(parent, share, stopped.signal, report);
    stopped.signal.throwIfAborted();
    return undefined;
  } catch (error) {
    throw stopped.signal.aborted ? new Fatal("The self-test was stopped before its end.") : error;
  } finally {
    process.off("SIGINT", stop).off("SIGTERM", stop);
  }
}

async function selftest(options: Options): Promise<never> {
  const checks: SelftestCheck[] = [];
  const report: Report = (check) => {
    checks.push(check);
    if (!options.json) process.stdout.write(linesFor(check));
  };
  const agent = await testJobs(options, report);
  if (options.sleep) {
    const hasJobs = agent?.hasJobs ?? false;
    const sleepCommand = options.sleepCommand ?? agent?.sleepCommand;
    if (!hasJobs)
      tell(
        `The PC will now sleep for ${ALARM_SECONDS} seconds. If it is still asleep after three minutes, wake it yourself.`,
      );
    report(await verdictOf(sleepAndWake, { power: systemPower(), sleepCommand, depth: options.sleep, hasJobs }));
  }
  const last = options.json ? asJson(checks) : summaryOf(checks, options);
  await new Promise((done) => process.stdout.write(`${last}\n`, done));
  return process.exit(checks.every(({ ok }) => ok) ? 0 : 1);
}

export const selftestCommand = new Command("selftest")
  .description("check that this PC can run, isolate, limit and stop jobs")
  .addOption(new Option("--dir <folder>", "the agent's folder (default: the service's)").env("GLEANER_DIR"))
  .option("--json", "print the verdicts as JSON")
  .addOption(
    new Option("--share <folder>", "a folder that jobs may read, if no agent is running (repeatable)")
      .argParser(addFolder)
      .default([], "none"),
  )
  .addOption(
    new Option("--sleep [depth]", "also put the PC to sleep for a minute, and see that its alarm wakes it")
      .choices(SLEEP_DEPTHS)
      .preset("suspend"),
  )
  .addOption(
    new Option("--sleep-command <program>", "the program that puts the PC to sleep, if no agent is running").env(
      "GLEANER_SLEEP_COMMAND",
    ),
  )
  .action(selftest);
