import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { type CodeFile, isMatlabCode, numberedAmong, numberedSetsIn, surveyCode } from "@/lib/formats";
import { baseName, foldersAbove } from "@/lib/model";

const MOST_ENTRIES = 50_000;
const DEEPEST = 4;

/** The files in a folder, without hidden ones, and giving up on the deep parts of a huge one. */
function filesUnder(folder: string): string[] {
  const [files, folders] = [[] as string[], [""]];
  for (const inside of folders) {
    if (files.length > MOST_ENTRIES) break;
    for (const entry of readdirSync(join(folder, inside), { withFileTypes: true }).filter(
      ({ name }) => !/^(\.|call-\d+$|node_modules$)/.test(name),
    )) {
      if (!entry.isDirectory()) files.push(inside + entry.name);
      else if (foldersAbove(inside).length < DEEPEST) folders.push(`${inside}${entry.name}/`);
    }
  }
  return files;
}

/** The code that the entries reach, the files that it names, and the numbered ones. `numbered` is the size of the first such set. */
export function gatherCode(
  folder: string,
  entries: string[],
  indexed: string[],
): { paths: string[]; signature: CodeFile | undefined; numbered: number } {
  const all = filesUnder(folder);
  // The nearest comes last, so that it is the one that a name finds.
  const code = all.filter(isMatlabCode).toReversed();
  const sources = new Map(code.map((path) => [path, new TextDecoder().decode(readFileSync(join(folder, path)))]));
  const surveys = entries.filter(isMatlabCode).map((entry) => surveyCode(sources, entry));
  const reached = [...entries, ...surveys.flatMap(({ calls }) => calls)];
  const words = new Set(surveys.flatMap(({ words: each }) => [...each]));
  const isNamed = (path: string): boolean =>
    !isMatlabCode(path) &&
    !indexed.includes(path) &&
    !/^results\.(mat|csv)$/.test(path) &&
    (words.has(path) || words.has(baseName(path)) || words.has(baseName(path).replace(/\.(mat|p|mex\w+)$/, "")));
  const paths = [...reached, ...all.filter(isNamed), ...numberedAmong(all, indexed)];
  return { paths, signature: surveys[0]?.entry, numbered: numberedSetsIn(all).get(indexed[0] ?? "")?.length ?? 0 };
}
