import type { Calls } from "./calls";
import type { CallJobs } from "./jobs";
import { joinBytes, matCell, matHeader, matValue } from "./mat-file";
import { callNameOf, type CodeFile, isMatlabCode, isMatlabName } from "./survey";

const texts = (list: string[], name: string): Uint8Array =>
  matCell(
    list.map((each) => matValue(each)),
    name,
  );

/** What every job of a stage must know of the user's files. */
function filesPart(paths: string[]): Uint8Array[] {
  const code = paths.filter((path) => isMatlabCode(path) && !path.startsWith("gleaner_"));
  const folders = code.map((path) => path.replace(/(^|\/)(private\/|[+@]).*|(^|\/)[^/]*$/, "")).filter(Boolean);
  // What is in packages, classes and private folders cannot be cleared by name. Clearing all functions is slower.
  const isAnyHidden = code.some((path) => /(^|\/)(private\/|[+@])/.test(path));
  return [
    texts([...new Set(folders)], "folders"),
    texts(isAnyHidden ? ["functions"] : [...new Set(code.map(callNameOf))].filter(isMatlabName), "own_functions"),
  ];
}

/** The file from which the driver learns what to call. Values are data in it, and so can never be run. */
export function planOfCalls(
  { settings, calls, count, pack, paths, savesState }: CallJobs,
  entry: CodeFile,
): Uint8Array {
  const columnOf = ({ values }: Calls["inputs"][number]): Uint8Array => {
    const used = values?.slice(0, Math.ceil(count / calls.repeats)) ?? [];
    return used.every((value) => typeof value === "number")
      ? matValue(used)
      : matCell(used.map((value) => matValue(value)));
  };
  return joinBytes([
    matHeader(),
    ...Object.entries({
      task: entry.kind,
      entry: entry.name,
      seed: settings.seed,
      count,
      pack,
      repeats: calls.repeats,
      first_file: settings.firstIndex,
      saves_state: savesState,
    }).map(([name, value]) => matValue(value, name)),
    texts(
      calls.inputs.map(({ name }) => name),
      "inputs",
    ),
    matCell(calls.inputs.map(columnOf), "values"),
    texts(entry.outputs, "outputs"),
    texts(settings.indexedFiles, "indexed_files"),
    ...filesPart(paths),
  ]);
}

export const planOfCollate = (path: string, seed: number, paths: string[]): Uint8Array =>
  joinBytes([
    matHeader(),
    matValue("collate", "task"),
    matValue(callNameOf(path), "entry"),
    matValue(seed, "seed"),
    ...filesPart(paths),
  ]);
