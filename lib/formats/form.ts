import { invalid, literally, type Setting, type Template, writeArguments } from "@/lib/model";

/** What the submission form asks. Every job gets the program and all the inputs. */
export interface BatchForm {
  name: string;
  /** The name of an uploaded file. */
  program: string;
  /** A program on the machines that runs it. Without one, it runs by itself. */
  interpreter?: string;
  /** As typed: quotes group words, and `$(Process)` is the job's number. */
  arguments: string;
  jobs: number;
  cpus: number;
  memoryMiB: number;
}

/** Splits at spaces outside quotes. A backslash is an ordinary character, as it is in a Windows path. */
export function wordsOf(line: string): string[] {
  const straight = line.replace(/[“”]/g, '"').replace(/[‘’]/g, "'");
  const word = /(?:"[^"]*"|'[^']*'|[^\s"'])+/g;
  if (straight.replace(word, "").trim() !== "")
    throw invalid(`A quote is not closed. To pass one on, put it inside the other kind: "it's"`, "Arguments");
  return (straight.match(word) ?? []).map((each) => each.replace(/"([^"]*)"|'([^']*)'/g, "$1$2"));
}

/** No other macro is expanded, so whatever else the user types stays text. */
const withJobNumber = (word: string): string =>
  word
    .split(/\$\(Process\)/i)
    .map(literally)
    .join("$(Process)");

export function templateOfForm(form: BatchForm, seed: number): Template {
  const program = literally(`./${form.program}`);
  const words = [...(form.interpreter ? [program] : []), ...wordsOf(form.arguments).map(withJobNumber)];
  const values = {
    batch_name: literally(form.name.trim() || form.program),
    executable: form.interpreter ?? program,
    transfer_executable: String(!form.interpreter),
    arguments: writeArguments(words),
    transfer_input_files: "./",
    transfer_output_files: "./",
    request_cpus: String(form.cpus),
    request_memory: String(form.memoryMiB),
  };
  const settings = Object.entries(values).map(([key, value]): Setting => ({ key, value }));
  return { version: 1, seed, groups: [{ settings, copies: form.jobs }] };
}
