import { templateOfForm } from "@/lib/formats";
import { bytesIn, formatCount, invalid, LIMITS, type Template } from "@/lib/model";

/** The form as it is being filled in. */
export interface Draft {
  program: File | undefined;
  inputs: File[];
  interpreter: string;
  arguments: string;
  jobs: string;
  cpus: string;
  memory: string;
  name: string;
}

export const BLANK_DRAFT: Draft = {
  program: undefined,
  inputs: [],
  interpreter: "",
  arguments: "",
  jobs: "1",
  cpus: "1",
  memory: "512 MB",
  name: "",
};

export const INTERPRETERS = [
  { command: "", label: "Nothing: it runs by itself", names: /$^/ },
  { command: "bash", label: "Bash", names: /\.(sh|bash)$/i },
  { command: "node", label: "Node.js", names: /\.[cm]?js$/i },
  { command: "python3", label: "Python", names: /\.py$/i },
  { command: "Rscript", label: "R", names: /\.r$/i },
];

export const interpreterFor = (program: File | undefined): string =>
  INTERPRETERS.find(({ names }) => names.test(program?.name ?? ""))?.command ?? "";

function countIn(label: string, text: string, most: number): number {
  const count = Number(text);
  if (!Number.isInteger(count) || count < 1 || count > most)
    throw invalid(`Give a whole number from 1 to ${formatCount(most)}.`, label);
  return count;
}

export function needsOf({ cpus, memory }: Draft): { cpus: number; memoryMiB: number } {
  const bytes = bytesIn(memory, 1024 ** 2);
  if (!bytes) throw invalid("Give a size such as 512 MB or 1.5 GB.", "Memory");
  return { cpus: countIn("Cores", cpus, 1_024), memoryMiB: Math.ceil(bytes / 1024 ** 2) };
}

/** Throws a refusal that names the field at fault. */
export function templateOf(draft: Draft, seed: number): Template {
  const { program, inputs, interpreter, name } = draft;
  if (!program) throw invalid("Choose the program to run.");
  if (inputs.some((input) => input.name === program.name))
    throw invalid(`${program.name} is both the program and an input. Remove the input.`);
  if (inputs.length >= LIMITS.filesPerJob)
    throw invalid(`A job may take at most ${formatCount(LIMITS.filesPerJob)} files. Pack them in an archive.`);
  const jobs = countIn("Number of jobs", draft.jobs, LIMITS.jobsPerBatch);
  return templateOfForm(
    {
      name,
      program: program.name,
      interpreter: interpreter || undefined,
      arguments: draft.arguments,
      jobs,
      ...needsOf(draft),
    },
    seed,
  );
}
