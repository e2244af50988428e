import { Command, Option } from "commander";
import { joinWords } from "@/lib/classad";
import { dryRunOf } from "@/lib/formats";
import {
  checkRunnable,
  countOf,
  JobSettings,
  LIMITS,
  Plan,
  readArguments,
  programNameOf,
  type Setting,
} from "@/lib/model";
import { wholeNumber } from "../arguments";
import { connect } from "../connection";
import { readAny, type Reading, settingIn } from "../reading";
import { sendBatch, sendWorkflow, type WorkflowOptions } from "../sending";
import { print, printJson, printJsonArray, tell } from "../terminal";
import { waitFor } from "./wait";

interface Options extends WorkflowOptions {
  wait?: boolean;
  json?: boolean;
  dryRun?: boolean;
  interactive?: boolean;
  append: Setting[];
}

export const submit = new Command("submit")
  .description("queue an HTCondor submit file, a DAG file, a short description or xRSL")
  .argument("[file]", "the file to submit")
  .argument("[name=value...]", "macros, as if at the top of the file", (text: string, all: Setting[] = []) => [
    ...all,
    settingIn(text, "the command line"),
  ])
  .option("--wait", "then wait for the jobs, and fetch their outputs")
  .option("-i, --interactive", "open a shell in place of the first job's program; the file is then optional")
  .option("--dry-run", "only check and show the jobs; needs no portal")
  .addOption(
    new Option("--append <line>", "a line of a submit file, which overrides the file's own (repeatable)")
      .argParser((text: string, all: Setting[]) => [...all, settingIn(text, "--append")])
      .default([], "none"),
  )
  .option("--force", "start a workflow afresh, even if its last run stopped short or is still going")
  .option("--max-jobs <count>", "the most nodes of a workflow to run at once", wholeNumber(1, LIMITS.nodesPerWorkflow))
  .option("--json", "print JSON")
  .action(async (file: string | undefined, before: Setting[] | undefined, options: Options) => {
    if (options.interactive) return submitInteractive(file, before ?? [], options);
    if (file === undefined) throw new Error("Name the file to submit, as in: gleaner submit job.sub");
    const reading = readAny(file, { before, after: options.append });
    if (reading.kind === "workflow" && (before?.length || options.append.length))
      throw new Error("A workflow takes its macros from VARS, not from the command line.");
    for (const notice of reading.notices) tell(notice);
    if (options.dryRun) return dryRun(reading, options);

    const client = connect();
    const submitted = await (reading.kind === "jobs"
      ? sendBatch(client, reading)
      : sendWorkflow(client, reading, options));
    if (options.json) printJson(submitted);
    else
      print(
        `Submitted ${countOf(submitted.jobs, "job")} as ${reading.kind === "jobs" ? "batch" : "workflow"} ${submitted.batch}.`,
      );
    if (options.wait) await waitFor(client, { batchId: submitted.batch });
  });

async function submitInteractive(first: string | undefined, macros: Setting[], options: Options): Promise<void> {
  const { attend, readInteractive } = await import("../shell/interactive");
  const isMacro = first?.includes("=") === true;
  const before = isMacro ? [settingIn(first, "the command line"), ...macros] : macros;
  const reading = readInteractive(isMacro ? undefined : first, { before, after: options.append });
  for (const notice of reading.notices) tell(notice);
  if (options.dryRun) return dryRun(reading, options);
  const client = connect();
  const { batch } = await sendBatch(client, reading);
  tell(`Submitted the interactive job ${batch}.0.`);
  await attend(client, batch);
}

async function dryRun(reading: Reading, { json }: Options): Promise<void> {
  // Building the API's schemas takes longer than all the rest of a submission.
  const { checkWithoutPortal } = await import("../checking");
  for (const notice of await checkWithoutPortal(reading)) tell(notice);
  const isEmpty = reading.kind === "jobs" && reading.plan.size === 0;
  // A program that reads the JSON gets its empty list, as from HTCondor's dry run.
  if (isEmpty && json) tell("The description has no jobs, so it could not be submitted.");
  else if (isEmpty) checkRunnable(reading.plan);
  return json ? printJsonArray(jobsOf(reading), '{"jobs":', "}") : printCommands(reading);
}

const plansOf = (reading: Reading): [node: string | undefined, plan: Plan][] =>
  reading.kind === "jobs" ? [[undefined, reading.plan]] : [...reading.plans].map(([{ name }, plan]) => [name, plan]);

function* settingsOf(reading: Reading): Generator<{ node: string | undefined; job: JobSettings }> {
  for (const [node, plan] of plansOf(reading))
    for (let index = 0; index < plan.size; index++) yield { node, job: plan.job(index) };
}

function* jobsOf(reading: Reading): Generator<unknown> {
  for (const { node, job } of settingsOf(reading)) yield { node, ...dryRunOf(job) };
}

const MOST_SHOWN = 20;

function printCommands(reading: Reading): void {
  let shown = 0;
  for (const { node, job } of settingsOf(reading)) {
    if (shown++ === MOST_SHOWN) break;
    print(`${node ? `${node} ` : ""}${job.index}: ${joinWords([programNameOf(job), ...(readArguments(job) ?? [])])}`);
  }
  const size = plansOf(reading).reduce((sum, [, plan]) => sum + plan.jobs, 0);
  print(`${countOf(size, "job")} would be queued${shown > MOST_SHOWN ? "; --json shows them all" : ""}.`);
}
