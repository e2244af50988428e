import { formatBytes, invalid, LIMITS, Refusal, someOf } from "@/lib/model";

/** Part of an argument: text as it stands, a column of the batch's table, or the job's place in the batch. */
export type Piece = string | { column: number } | { counter: "number" | "index" };
export type Word = Piece[];

export const COUNTERS: [string, Word][] = [
  ["number", [{ counter: "number" }]],
  ["index", [{ counter: "index" }]],
];

/** Splits at spaces outside quotes. A backslash is an ordinary character, as it is in a Windows path. */
export function wordsOf(line: string, label = "Arguments"): string[] {
  if (line.length > LIMITS.valueCharacters)
    throw new Refusal("too-large", `${label}: It may be at most ${formatBytes(LIMITS.valueCharacters)}.`);
  const straight = line.replace(/[“”]/g, '"').replace(/[‘’]/g, "'");
  if (straight.replace(WORD, "").trim() !== "")
    throw invalid(`A quote is not closed. To pass one on, put it inside the other kind: '5"'`, label);
  return (straight.match(WORD) ?? []).map((each) => each.replace(IN_QUOTES, "$1$2"));
}

/** An apostrophe after a letter opens no quote. */
const IN_QUOTES = /"([^"]*)"|(?<!\p{L})'([^']*)'/gu;
const WORD = new RegExp(String.raw`(?:${IN_QUOTES.source}|(?<=\p{L})'|[^\s"'])+`, "gu");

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
  if (COUNTERS.some(([counter]) => counter === name)) return `${name}_value`;
  return /^\p{N}/u.test(name) ? `_${name}` : name;
}

/** So that no program takes a file's name for an option. */
export const asArgument = (path: string): string => (path.startsWith("-") ? `./${path}` : path);
