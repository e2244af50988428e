import { foldersAbove } from "@/lib/model";
import { stemOf } from "../form/batch-form";
import { hazardsIn } from "./hazards";
import { type CodeLine, codeLinesOf, type Signature, signatureOf } from "./source";

export interface CodeFile extends Signature {
  path: string;
  /** What it is called by: its file's name, after those of its packages. */
  name: string;
  lines: CodeLine[];
}

export interface Hazard {
  path: string;
  line: number;
  text: string;
}

export interface CodeSurvey {
  /** What could be run, the likeliest first. */
  entries: CodeFile[];
  entry: CodeFile | undefined;
  /** The other files that the entry reaches. */
  calls: string[];
  /** The names and texts in all of those, among which are the files that they load. */
  words: Set<string>;
  hazards: Hazard[];
  savesState: boolean;
}

export const isMatlabCode = (path: string): boolean => path.endsWith(".m");
export const isMatlabName = (name: string): boolean => /^[A-Za-z]\w{0,62}$/.test(name);

export function callNameOf(path: string): string {
  return [
    ...path
      .split("/")
      .filter((part) => part.startsWith("+"))
      .map((part) => part.slice(1)),
    stemOf(path),
  ].join(".");
}

const wordsIn = ({ lines }: CodeFile): Set<string> =>
  new Set(
    lines.flatMap(({ code, texts }) => [
      ...(code.match(/[A-Za-z]\w*/g) ?? []),
      ...(/^\s*load\s+([\w./-]+)/.exec(code)?.slice(1) ?? []),
      ...texts.map((text) => text.replace(/\.m$/, "")),
    ]),
  );

/** `sources` are the texts of the .m files, by path. */
export function surveyCode(sources: ReadonlyMap<string, string>, chosen?: string): CodeSurvey {
  const files = Array.from(sources, ([path, source]): CodeFile => {
    const lines = codeLinesOf(source);
    return { path, name: callNameOf(path), lines, ...signatureOf(lines) };
  });
  const byStem = new Map(files.map((file) => [stemOf(file.path), file]));
  const callees = new Map(
    files.map((file) => [
      file,
      [...wordsIn(file)].flatMap((word) => byStem.get(word) ?? []).filter((other) => other !== file),
    ]),
  );
  const reachOf = (file: CodeFile): Set<CodeFile> => {
    const reached = new Set([file]);
    for (const each of reached) for (const next of callees.get(each) ?? []) reached.add(next);
    return reached;
  };
  const called = new Set([...callees.values()].flat());
  const scoreOf = (file: CodeFile): number =>
    (called.has(file) ? 0 : 1_000 + Math.min(reachOf(file).size, 50)) +
    100 * Number(/^(main|run)/i.test(file.name)) -
    500 * Number(/collate|merge|^test|^gleaner_/i.test(file.name)) -
    60 * foldersAbove(file.path).length;
  const runnable = files.filter(({ kind, path }) => kind !== "class" && !/(^|\/)(private|@\w+)\//.test(path));
  const entries = runnable
    .map((file) => ({ file, score: scoreOf(file) }))
    .sort((one, other) => other.score - one.score)
    .map(({ file }) => file);
  const entry = chosen === undefined ? entries[0] : entries.find(({ path }) => path === chosen);
  const reached = entry ? [...reachOf(entry)] : [];
  return {
    entries,
    entry,
    calls: reached.slice(1).map(({ path }) => path),
    words: new Set(reached.flatMap((file) => [...wordsIn(file)])),
    hazards: reached
      .filter(({ name }) => !name.startsWith("gleaner_"))
      .flatMap((file) => hazardsIn(file, file === entry)),
    savesState: reached.some((file) => wordsIn(file).has("gleaner_checkpoint")),
  };
}
