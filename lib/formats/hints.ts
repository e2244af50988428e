import { type PlacedSource, type Plan, resolvePath } from "@/lib/model";
import type { Folder } from "./folder";
import { runnerFor } from "./form/recipe";

/** Jobs count from 0, and people, MATLAB's users above all, from 1. */
export function hintOnCounting(plan: Plan, sources: PlacedSource[], folder: Folder): string | undefined {
  const paths = new Set(sources.map(({ path }) => path));
  const afterLast = (path: string): string => path.replace(/(?<!\d)0(?=\D*$)/, String(plan.size));
  const unused = [...paths]
    .filter((path) => !folder.kindOf(path))
    .map(afterLast)
    .find((path) => !paths.has(path) && folder.kindOf(path));
  const remedy = plan.sets("file_index")
    ? "add the line first_index = 1"
    : "add the line n = $(Process) + 1, and write $INT(n) for $(Process)";
  return unused && `Jobs are counted from 0, so ${unused} would go unused. To count from 1, ${remedy}`;
}

/** A path that was typed on Windows, which ignores letter case and puts backslashes between folders. */
export function hintOnSpelling(sources: PlacedSource[], folder: Folder): string | undefined {
  const missing = sources.find(({ path }) => !folder.kindOf(path))?.path;
  if (missing === undefined) return undefined;
  let found = missing.startsWith("/") ? "/" : ".";
  for (const part of missing.split(/[\\/]/).filter((each) => each !== "" && each !== ".")) {
    const name = folder.kindOf(resolvePath(found, part)) ? part : nameInAnyCase(part, found, folder);
    if (name === undefined) return undefined;
    found = resolvePath(found, name);
  }
  return `Did you mean ${found}? ${missing.includes("\\") ? "Write / between folders" : "Letter case matters"}.`;
}

function nameInAnyCase(name: string, directory: string, folder: Folder): string | undefined {
  if (folder.kindOf(directory) !== "folder") return undefined;
  return folder.list(directory).find((each) => each.toLowerCase() === name.toLowerCase());
}

const INTERPRETERS: Partial<Record<string, string>> = { python: "python3", r: "Rscript", node: "node" };
const LARGEST_SCRIPT_BYTES = 1024 ** 2;

/** The shell would run such a script, and its syntax errors would not point to the cause. */
export function noticesOnFirstLine(sources: PlacedSource[], folder: Folder): string[] {
  const program = sources.find(({ key }) => key === "executable");
  const interpreter = program && INTERPRETERS[runnerFor(program.path)];
  if (!program || !interpreter || folder.sizeOf(program.path) > LARGEST_SCRIPT_BYTES) return [];
  if (new TextDecoder().decode(folder.read(program.path)).startsWith("#!")) return [];
  return [
    `${program.at}: ${program.path} does not say what runs it, so the shell will try. Make its first line: #!/usr/bin/env ${interpreter}`,
  ];
}
