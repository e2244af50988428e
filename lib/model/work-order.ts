import { type AdTexts, type ClassAd, compile, type Context, ERROR, evaluate, printScalar } from "@/lib/classad";
import type { FileEntry, FileTree } from "./file-tree";
import { jobIdOf } from "./ids";
import { jobAd, type JobView } from "./job-ad";
import { formatCount, LIMITS } from "./limits";
import { baseName, normalise } from "./paths";
import { invalid, messageOf } from "./refusal";
import { readArguments, readEnvironment } from "./template/command-line";
import { parseSetting } from "./template/expressions";
import type { JobSettings } from "./template/job-settings";
import { readJobSpec } from "./template/job-spec";
import { splitDefault } from "./template/macros";
import { readExecutable, readOutputFiles, readPath, readSources } from "./template/transfers";

/** All that an agent needs to run a job. It names nothing on the submitter's computer but in the ad. */
export interface WorkOrder {
  /** A transferred program is among the inputs. Any other is on the machine. */
  executable: { path: string; transferred: boolean };
  arguments: string[];
  environment: Record<string, string>;
  /** The input that becomes standard input. */
  stdin?: string;
  /** Whether standard error goes into standard output, because the description names one file for both. */
  mergeStreams: boolean;
  inputs: FileEntry[];
  /** What to bring back. If absent, new and changed files at the top of the job's folder; `.` adds those in folders. */
  outputs?: string[];
  ad: AdTexts;
}

/** The job's settings with `$$(Name)`, `$$(Name:default)` and `$$([expression])` filled in from a machine. */
export function settingsOn(machine: ClassAd, job: JobView, context: Context): JobSettings {
  return job.settings.plan.job(job.record.index, (reference) => {
    if (reference.toUpperCase() === "DOLLARDOLLAR") return "$$";
    const [name, fallback] = splitDefault(reference);
    const value = reference.startsWith("[")
      ? evaluateText(reference.slice(1, -1), jobAd(job), machine, context)
      : machine.evaluate(name, undefined, context);
    if (value !== undefined && value !== ERROR && typeof value !== "object")
      return typeof value === "string" ? value : printScalar(value);
    if (fallback === undefined || reference.startsWith("["))
      throw invalid(`the machine has no value for $$(${reference})`);
    return fallback;
  });
}

function evaluateText(text: string, my: ClassAd, target: ClassAd, context: Context): ReturnType<typeof evaluate> {
  try {
    return evaluate(compile(parseSetting(text)), my, target, context);
  } catch (error) {
    throw invalid(`$$([${text}]): ${messageOf(error)}`);
  }
}

/** Throws a refusal if this job's settings make no sense. */
export function workOrderFor(job: JobView, settings: JobSettings, files: FileTree): WorkOrder {
  readJobSpec(settings);
  const { path, transferred } = readExecutable(settings);
  const [stdin, stdout] = [readPath(settings, "input"), readPath(settings, "output")];
  return {
    executable: { path: transferred ? baseName(path) : path, transferred },
    arguments: readArguments(settings) ?? [],
    environment: {
      ...readEnvironment(settings),
      GLEANER_JOB_ID: jobIdOf(job.record),
      GLEANER_JOB_INDEX: String(job.record.index),
    },
    stdin: stdin && baseName(stdin),
    mergeStreams: stdout !== undefined && stdout === readPath(settings, "error"),
    inputs: inputsOf(settings, files),
    outputs: readOutputFiles(settings)?.map(normalise),
    ad: jobAd(job).toTexts(),
  };
}

export function inputsOf(settings: JobSettings, files: FileTree): FileEntry[] {
  const inputs = new Map<string, FileEntry>();
  for (const { key, path } of readSources(settings)) {
    const entries = files.bring(path);
    if (!entries) throw settings.refusal(key, `${path} did not come with the batch`);
    for (const entry of entries) {
      const rival = inputs.get(entry.path);
      if (rival && contentOf(rival) !== contentOf(entry)) {
        throw settings.refusal(key, `two different inputs would both be called ${entry.path} in the job's folder`);
      }
      inputs.set(entry.path, key === "executable" && entry.kind === "file" ? { ...entry, executable: true } : entry);
    }
  }
  if (inputs.size > LIMITS.filesPerJob) {
    throw settings.refusal(
      "transfer_input_files",
      `a job may take at most ${formatCount(LIMITS.filesPerJob)} files; pack them in an archive`,
    );
  }
  return [...inputs.values()];
}

const contentOf = (entry: FileEntry): string => (entry.kind === "file" ? entry.hash : entry.kind);
