import { randomUUID } from "node:crypto";
import { Command, Option } from "commander";
import { countOf, MATLAB_RUNTIMES } from "@/lib/model";
import { wholeNumber } from "../arguments";
import { connect, patiently } from "../connection";
import { hashOfSent, uploadProject } from "../matlab-origin";
import { bringResults } from "../matlab-results";
import { type Options, runOf } from "../matlab-settings";
import { settingIn } from "../reading";
import { print, printJson, tell } from "../terminal";

const collect = (text: string, all: string[]): string[] => [...all, text];

export const matlab = new Command("matlab")
  .description("call a MATLAB function many times, each with a random stream of its own")
  .argument("<file>", "a function, a script or a standalone program")
  .option(
    "--jobs <count>",
    "how many calls, or repeats of each set of values. The first input that needs a value and has none gets the index, from 1",
    wholeNumber(1, 1_000_000),
  )
  .option(
    "--seed <number>",
    "the seed of the calls' random numbers (default: a random one)",
    wholeNumber(0, 2 ** 32 - 1),
  )
  .addOption(
    new Option("--set <name=values>", "an input's values, such as dose=0:0.1:1 (repeatable)")
      .argParser((text: string, all: Options["set"]) => {
        const { key: name, value: values } = settingIn(text, "--set");
        return [...all, { name, values }];
      })
      .default([], "none"),
  )
  .option("--table <file>", "a CSV or xlsx file with a column for each input")
  .addOption(
    new Option("--with <path>", "also send this file or folder, however large, hidden or ignored (repeatable)")
      .argParser(collect)
      .default([], "none"),
  )
  .option("--only", "send only the file that you name and what --with names, and not its whole folder")
  .addOption(
    new Option("--path <folder>", "send this folder, and add it to the path (repeatable)")
      .argParser(collect)
      .default([], "none"),
  )
  .option("--subfolders", "add the subfolders of the file's folder, and of each --path, to the path")
  .option("--start-in <folder>", "the folder in which each call starts (default: the file's folder)")
  .addOption(
    new Option("--indexed <name>", "give call 7 input7.mat or input007.mat as input.mat (repeatable)")
      .argParser(collect)
      .default([], "none"),
  )
  .option(
    "--first-index <number>",
    "the number of the first of the --indexed files (default: 1)",
    wholeNumber(0, 999_999_999),
    1,
  )
  .option(
    "--each-file",
    "run the whole sweep for each --indexed file (default: only with --set, and without --jobs or --table)",
  )
  .addOption(
    new Option("--runtime <kind>", "what runs the calls (default: the best that the pool has)").choices(
      MATLAB_RUNTIMES,
    ),
  )
  .option("--release <release>", "the release of the MATLAB Runtime, such as R2022b")
  .option("--pack <count>", "how many calls share a job (default: chosen by timing one call)", wholeNumber(1, 10_000))
  .option("--collate <file>", "a function that is given all the results at the end")
  .option("--cpus <count>", "the cores for each call", "1")
  .option("--memory <size>", "the memory for each call", "1 GB")
  .option("--time-limit <time>", "the longest that one call may take, such as 30min (default: none)")
  .option("--run-at <place>", "where the calls run: campus, or the name of a site (default: wherever there is room)")
  .option("--name <text>", "a name for the run")
  .option("--wait", "then wait, and write results.csv and results.mat here")
  .option("--json", "print JSON")
  .action(async (file: string, options: Options) => {
    const { origin, notices, ...project } = await runOf(file, options);
    const client = connect();
    for (const notice of notices) tell(notice);
    const files = await uploadProject(client, project);
    const settings = { ...project.settings, origin: { ...origin, sent: hashOfSent(files, project.settings.table) } };
    const request = { settings, files, key: randomUUID() };
    const { run, calls, warnings } = await patiently(60, () => client.call("startMatlabRun", request));
    for (const warning of warnings) tell(warning);
    if (options.json) {
      const { batches } = await client.call("getMatlabRun", { run });
      printJson({ run, calls, seed: settings.seed, batch: batches.calls ?? batches.trial ?? null });
    } else
      print(
        `Started ${countOf(calls, "call")} as MATLAB run ${run}, with seed ${settings.seed}.${options.wait ? "" : ` To wait for it: gleaner results ${run}`}`,
      );
    if (options.wait) await bringResults(client, run);
  });

export const results = new Command("results")
  .description("wait for a MATLAB run, and write its results.csv and results.mat here")
  .argument("<run>", "", wholeNumber(1, 2 ** 31 - 1))
  // The MATLAB client reads results.mat and deletes it, so nothing is said of the files.
  .addOption(new Option("--for-map").hideHelp())
  .action((run: number, { forMap }: { forMap?: boolean }) => bringResults(connect(), run, forMap));
