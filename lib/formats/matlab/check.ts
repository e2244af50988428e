import { invalid, type MatlabSettings } from "@/lib/model";
import { type Calls, callsOf, checkIndexedFiles } from "./calls";
import { callNameOf, type CodeFile, isMatlabCode, isMatlabName, surveyCode } from "./survey";

export interface CheckedRun {
  /** Absent for a standalone program. */
  entry: CodeFile | undefined;
  calls: Calls;
  savesState: boolean;
  warnings: string[];
}

const AS_TEXT =
  "A standalone program gets its inputs as text, so 2 arrives as '2', and seeds itself. Use str2double and GLEANER_SEED, or add the .m files in its place.";

/** All that can be known of a run before it starts. Throws a refusal if it could not work. */
export function checkRun(settings: MatlabSettings, sources: ReadonlyMap<string, string>, paths: string[]): CheckedRun {
  const isStandalone = !isMatlabCode(settings.entry);
  if (!paths.includes(settings.entry)) throw invalid("Choose the function to run.");
  if (isStandalone !== (settings.runtime === "compiled"))
    throw invalid(
      isStandalone
        ? `${settings.entry} is not a .m file, so it runs only as a compiled program.`
        : "Only a standalone program runs as compiled.",
    );
  const { entry, calls: helpers, hazards, savesState } = surveyCode(sources, settings.entry);
  if (!isStandalone && !entry?.name.split(".").every(isMatlabName))
    throw invalid(
      `MATLAB cannot call ${settings.entry}. Its name must be letters, digits and _, and start with a letter.`,
    );
  // Either would pass for a script with no inputs.
  if (sources.get(settings.entry)?.includes("\0"))
    throw invalid(`${settings.entry} is not UTF-8 text. Save it as UTF-8.`);
  if (entry?.lines.length === 0) throw invalid(`${settings.entry} has no code in it.`);
  const reserved = paths.find((path) => /^(gleaner_(?!(checkpoint|resume|stream)\.m$)|call-\d+\/)/.test(path));
  if (reserved) throw invalid(`Gleaner needs the name ${reserved} for itself. Give yours another.`);
  if (settings.collate !== undefined) checkCollate(settings.collate, sources, isStandalone);
  const [clash] = namesakesOf([settings.entry, settings.collate ?? ""], paths);
  if (clash) throw invalid(`${clash} Remove or rename one.`);
  const calls = callsOf(settings, entry);
  const found = hazards
    .filter(({ text }) => !text.startsWith("clear") || calls.inputs.length > 0)
    .map(({ path, line, text }) => `${path}:${line}: ${text}.`);
  return {
    entry,
    calls,
    savesState,
    warnings: [
      ...(isStandalone ? [AS_TEXT] : found),
      ...namesakesOf(helpers, paths),
      ...calls.notices,
      ...checkIndexedFiles(settings, calls.count, paths),
    ],
  };
}

/** Every folder is on the path, so only one file of a name can be called. */
function namesakesOf(called: string[], paths: string[]): string[] {
  const isOnPath = (path: string): boolean => isMatlabCode(path) && !/(^|\/)(private|@\w+)\//.test(path);
  const names = new Map(paths.filter(isOnPath).map((path) => [path, callNameOf(path)]));
  return called.filter(isOnPath).flatMap((path) => {
    const [other] = [...names].find(([each, name]) => each !== path && name === names.get(path)) ?? [];
    return other ? `${path} and ${other} have the same name, and either might be called.` : [];
  });
}

function checkCollate(path: string, sources: ReadonlyMap<string, string>, isStandalone: boolean): void {
  const { entry } = surveyCode(sources, path);
  if (isStandalone) throw invalid("A standalone program cannot have a collate function.");
  if (entry?.kind !== "function" || entry.inputs.length === 0 || !entry.name.split(".").every(isMatlabName))
    throw invalid(`${path} must be a function that takes the results as its input.`);
}
