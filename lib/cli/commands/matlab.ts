import { randomInt, randomUUID } from "node:crypto";
import { existsSync, readFileSync, statSync } from "node:fs";
import { basename, dirname, join, relative, resolve } from "node:path";
import { Command, Option } from "commander";
import {
  needsIn,
  placeholderFor,
  readTable,
  releaseInReadme,
  textOfTableFile,
  textsOfNeeds,
  USUAL_NEEDS,
} from "@/lib/formats";
import { countOf, isConfined, MATLAB_RUNTIMES, type MatlabRuntime, type MatlabSettings, normalise } from "@/lib/model";
import { wholeNumber } from "../arguments";
import { connect, patiently } from "../connection";
import { gatherCode } from "../matlab-code";
import { bringResults } from "../matlab-results";
import { portable, settingIn } from "../reading";
import { print, printJson, tell } from "../terminal";
import { uploadPaths } from "../upload";

interface Options {
  jobs?: number;
  seed?: number;
  set: MatlabSettings["inputs"];
  table?: string;
  with: string[];
  indexed: string[];
  firstIndex: number;
  runtime?: MatlabRuntime;
  release?: string;
  pack?: number;
  collate?: string;
  cpus: string;
  memory: string;
  runAt?: string;
  name?: string;
  wait?: boolean;
  json?: boolean;
}

const collect = (text: string, all: string[]): string[] => [...all, normalise(portable(text))];

export const matlab = new Command("matlab")
  .description("call a MATLAB function many times, each with a random stream of its own")
  .argument("<file>", "a function, a script or a standalone program")
  .option(
    "--jobs <count>",
    "how many calls, or repeats of each set of values. The first input that has no value gets the index, from 1",
    wholeNumber(1, 1_000_000),
  )
  .option("--seed <number>", "(default: a random one)", wholeNumber(0, 2 ** 32 - 1))
  .option(
    "--set <name=values>",
    "an input's values, such as dose=0:0.1:1 (repeatable)",
    (text: string, all: Options["set"]) => {
      const { key: name, value: values } = settingIn(text, "--set");
      return [...all, { name, values }];
    },
    [],
  )
  .option("--table <file>", "a CSV or xlsx file with a column for each input")
  .option(
    "--with <path>",
    "a file or folder that it needs, beside the code and the files that the code names (repeatable)",
    collect,
    [],
  )
  .option("--indexed <name>", "give call 7 input7.mat as input.mat (repeatable)", collect, [])
  .option("--first-index <number>", "of those files", wholeNumber(0, 1), 1)
  .addOption(new Option("--runtime <kind>", "(default: the best that the pool has)").choices(MATLAB_RUNTIMES))
  .option("--release <release>", "of the MATLAB Runtime, such as R2022b")
  .option("--pack <count>", "calls for each job (default: from the time of a trial)", wholeNumber(1, 10_000))
  .option("--collate <file>", "a function that is given all the results at the end")
  .option("--cpus <count>", "for each call", "1")
  .option("--memory <size>", "for each call", "1 GB")
  .option("--run-at <place>", "campus, or the name of a site (default: wherever there is room)")
  .option("--name <text>")
  .option("--wait", "then wait, and write results.csv and results.mat here")
  .option("--json", "print JSON")
  .action(async (file: string, options: Options) => {
    const { folder, paths, settings } = await runOf(file, options);
    const client = connect();
    const request = { settings, files: await uploadPaths(client, folder, paths), key: randomUUID() };
    const { run, calls, warnings } = await patiently(60, () => client.call("startMatlabRun", request));
    for (const warning of warnings) tell(warning);
    if (options.json) printJson({ run, calls, seed: settings.seed });
    else
      print(
        `Started ${countOf(calls, "call")} as MATLAB run ${run}, with seed ${settings.seed}.${options.wait ? "" : ` To wait for it: gleaner results ${run}`}`,
      );
    if (options.wait) await bringResults(client, run);
  });

export const results = new Command("results")
  .description("wait for a MATLAB run, and write its results.csv and results.mat here")
  .argument("<run>", "", wholeNumber(1, 2 ** 31 - 1))
  .action((run: number) => bringResults(connect(), run));

async function runOf(
  file: string,
  options: Options,
): Promise<{ folder: string; paths: string[]; settings: MatlabSettings }> {
  if (!statSync(file, { throwIfNoEntry: false })?.isFile())
    throw new Error(`${file} does not exist, or is not a file.`);
  if (options.jobs === undefined && options.set.length + options.indexed.length === 0 && !options.table)
    throw new Error("Say how many calls with --jobs, or give values with --set or --table.");
  const [folder, entry] = [dirname(resolve(file)), basename(file)];
  const inFolder = (path: string): string => {
    const inside = portable(relative(folder, resolve(existsSync(path) ? "." : folder, path)));
    if (!isConfined(inside)) throw new Error(`${path} is not in ${folder}, where the code is.`);
    return inside;
  };
  const collate = options.collate && inFolder(options.collate);
  const { paths, signature, numbered } = gatherCode(folder, [entry, ...(collate ? [collate] : [])], options.indexed);
  const table = options.table ? await textOfTableFile(new Blob([readFileSync(options.table)]), options.table) : "";
  const columns = table ? readTable(table).columns : [];
  const isOpen = (name: string): boolean =>
    !options.set.some((each) => each.name === name) && !columns.includes(placeholderFor(name));
  const indexed =
    signature?.kind === "script"
      ? undefined
      : (signature?.inputs ?? ["index"]).map((name) => (name === "varargin" ? "index" : name)).find(isOpen);
  const takesIndex =
    indexed !== undefined &&
    (options.jobs !== undefined || options.indexed.length > 0) &&
    (signature !== undefined || options.set.length + columns.length === 0);
  const readme = existsSync(join(folder, "readme.txt"))
    ? releaseInReadme(readFileSync(join(folder, "readme.txt"), "utf8"))
    : undefined;
  const settings: MatlabSettings = {
    name: options.name ?? "",
    entry,
    runtime: options.runtime ?? (signature ? undefined : "compiled"),
    release: options.release ?? (signature ? undefined : readme),
    inputs: [...options.set, ...(takesIndex ? [{ name: indexed, values: "index" }] : [])],
    table,
    repeats: options.jobs ?? (options.set.length + columns.length === 0 ? Math.max(numbered, 1) : 1),
    indexedFiles: options.indexed,
    firstIndex: options.firstIndex,
    seed: options.seed ?? randomInt(2 ** 32),
    pack: options.pack,
    needs: needsIn({
      ...textsOfNeeds(USUAL_NEEDS),
      cpus: options.cpus,
      memory: options.memory,
      runAt: options.runAt ?? "",
    }),
    collate,
    isTrial: false,
  };
  return { folder, paths: [...new Set([...paths, ...options.with.map(inFolder)])], settings };
}
