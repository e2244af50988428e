import { randomInt, randomUUID } from "node:crypto";
import { basename, dirname, resolve, sep } from "node:path";
import { Command } from "commander";
import { type Description, dryRunOf, readDescription } from "@/lib/formats";
import { checkRunnable, countOf, isRefusal, type Plan, readArguments, readExecutable } from "@/lib/model";
import { joinWords } from "@/lib/classad";
import { connect, patiently } from "../connection";
import { diskFolder } from "../disk-folder";
import { print, printJson, printJsonArray, tell } from "../terminal";
import { uploadSources } from "../upload";
import { waitFor } from "./wait";

interface Options {
  wait?: boolean;
  json?: boolean;
  dryRun?: boolean;
}

export const submit = new Command("submit")
  .description("queue the jobs of an HTCondor submit file")
  .argument("<file>")
  .option("--wait", "then wait for them, and fetch their outputs")
  .option("--dry-run", "only show the jobs; needs no portal")
  .option("--json", "print JSON")
  .action(async (file: string, options: Options) => {
    const { folder, template, plan, sources, notices } = read(file);
    for (const notice of notices) tell(notice);
    if (options.dryRun) return options.json ? printJsonArray(jobsOf(plan), '{"jobs":', "}") : printCommands(plan);
    checkRunnable(plan);
    const client = connect();
    const submission = { template, files: await uploadSources(client, folder, sources), key: randomUUID() };
    const submitted = await patiently(60, () => client.call("submitBatch", submission));
    if (options.json) printJson(submitted);
    else print(`Submitted ${countOf(submitted.jobs, "job")} as batch ${submitted.batch}.`);
    if (options.wait) await waitFor(client, { batchId: submitted.batch });
  });

function readFrom(folder: string, file: string): Description & { folder: string } {
  const surroundings = {
    folder: diskFolder(folder),
    folderPath: folder.split(sep).join("/"),
    environment: process.env,
    seed: randomInt(2 ** 32),
  };
  return { ...readDescription(file, surroundings), folder };
}

/** As in HTCondor, paths start from the current folder. If they work only from the file's own, that is plainly meant. */
function read(file: string): Description & { folder: string } {
  try {
    return readFrom(process.cwd(), file);
  } catch (error) {
    const beside = isRefusal(error) ? readBeside(file) : undefined;
    if (!beside) throw error;
    return {
      ...beside,
      notices: [
        `${file}: its files are not here but beside it, so its paths start from ${beside.folder}`,
        ...beside.notices,
      ],
    };
  }
}

function readBeside(file: string): ReturnType<typeof readFrom> | undefined {
  const folder = dirname(resolve(file));
  try {
    return folder === process.cwd() ? undefined : readFrom(folder, basename(file));
  } catch {
    return undefined;
  }
}

function* jobsOf(plan: Plan): Generator<unknown> {
  for (let index = 0; index < plan.size; index++) yield dryRunOf(plan.job(index));
}

function printCommands(plan: Plan): void {
  const shown = Math.min(plan.size, 20);
  for (let index = 0; index < shown; index++) {
    const job = plan.job(index);
    print(`${index}: ${joinWords([readExecutable(job).path, ...(readArguments(job) ?? [])])}`);
  }
  print(`${countOf(plan.size, "job")} would be queued${shown < plan.size ? "; --json shows them all" : ""}.`);
}
