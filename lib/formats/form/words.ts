import { invalid, someOf } from "@/lib/model";

/** Part of an argument: text as it stands, a column of the batch's table, or the job's place in the batch. */
export type Piece = string | { column: number } | { counter: "number" | "index" };
export type Word = Piece[];

export const COUNTERS: [string, Word][] = [
  ["number", [{ counter: "number" }]],
  ["index", [{ counter: "index" }]],
];

/** Splits at spaces outside quotes. A backslash is an ordinary character, as it is in a Windows path. */
export function wordsOf(line: string, label = "Arguments"): string[] {
  const straight = line.replace(/[“”]/g, '"').replace(/[‘’]/g, "'");
  const word = /(?:"[^"]*"|'[^']*'|[^\s"'])+/g;
  if (straight.replace(word, "").trim() !== "")
    throw invalid(`A quote is not closed. To pass one on, put it inside the other kind: "it's"`, label);
  return (straight.match(word) ?? []).map((each) => each.replace(/"([^"]*)"|'([^']*)'/g, "$1$2"));
}

const PLACEHOLDER = /(\{\{[\p{L}\p{N}_]+\}\}|\{[\p{L}_][\p{L}\p{N}_]*\}|\$\(Process\))/iu;

/** Fills in each `{name}`, in any letter case. What it brings is never looked at again, and `{{name}}` is plain text. */
export function fillIn(word: string, known: ReadonlyMap<string, Word>, label = "Arguments"): Word {
  return word.split(PLACEHOLDER).flatMap((part, position): Word => {
    if (position % 2 === 0) return [part];
    if (part.startsWith("{{")) return [part.slice(1, -1)];
    if (part.startsWith("$")) return [{ counter: "index" }];
    const found = known.get(part.slice(1, -1).toLowerCase());
    if (found) return found;
    const choices = someOf(Array.from(known.keys(), (name) => `{${name}}`));
    throw invalid(`There is no ${part}. Choose from ${choices}, or write {${part}} to pass it on as it is.`, label);
  });
}

/** A heading or a label as the name of a placeholder: `Dose (mg)` is `dose_mg`. */
export function placeholderFor(label: string): string {
  const name = label
    .toLowerCase()
    .replace(/[^\p{L}\p{N}]+/gu, "_")
    .replace(/^_|_$/g, "");
  return /^\p{N}/u.test(name) ? `_${name}` : name;
}

/** So that no program takes a file's name for an option. */
export const asArgument = (path: string): string => (path.startsWith("-") ? `./${path}` : path);
