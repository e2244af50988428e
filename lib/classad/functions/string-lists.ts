import { lowerAscii } from "../bytes";
import type { Evaluation } from "../evaluation";
import { BINARY } from "../operators";
import { ERROR, truncate, type Value } from "../value";
import { allStrings, type Builtin, type Builtins, eager, strict } from "./builtin";
import { leadingReal } from "./conversion";
import { SUMMARIES } from "./lists";

function piecesOf(text: string, separators: string | undefined, evaluation: Evaluation): string[] {
  evaluation.spend(text.length / 10);
  if (separators === undefined || separators === ", ") return text.match(/[^, \0]+/g) ?? [];
  const isSeparator = new Set(separators);
  const marked = Array.from(text, (character) => (isSeparator.has(character) ? "\0" : character)).join("");
  return marked.split("\0").filter(Boolean);
}

/** The items of a list that is written as one string, trimmed and without the empty ones. */
export function itemsOf(text: string, separators: string | undefined, evaluation: Evaluation): string[] {
  return piecesOf(text, separators, evaluation)
    .map((piece) => piece.trim())
    .filter(Boolean);
}

function overItems(apply: (items: string[]) => Value): Builtin {
  return eager(1, 2, (values, evaluation) =>
    allStrings(values) ? apply(itemsOf(values[0] ?? "", values[1], evaluation)) : ERROR,
  );
}

function numberIn(item: string): bigint | number | undefined {
  return /^[-+]?\d+$/.test(item) ? truncate(Number(item)) : leadingReal(item);
}

function summary(summarise: (numbers: (bigint | number)[]) => Value): Builtin {
  return overItems((items) => {
    const numbers = items.map(numberIn).filter((number) => number !== undefined);
    return numbers.length === items.length ? summarise(numbers) : ERROR;
  });
}

/** One UNDEFINED side counts as an empty list. */
function containment(fold: (text: string) => string, wanted: "item" | "list"): Builtin {
  return eager(2, 3, ([part, whole, separators = ", "], evaluation) => {
    if (part === undefined && whole === undefined) return undefined;
    const texts: Value[] = [part ?? "", whole ?? "", separators];
    if (!allStrings(texts)) return ERROR;
    const [partText = "", wholeText = "", separatorText] = texts;
    const items = itemsOf(wholeText, separatorText, evaluation).map(fold);
    if (wanted === "item") return items.includes(fold(partText));
    const present = new Set(items);
    return itemsOf(partText, separatorText, evaluation).every((item) => present.has(fold(item)));
  });
}

/** Alone among these functions in HTCondor, it does not trim the items. */
function intersect(values: Value[], evaluation: Evaluation): Value {
  if (!allStrings(values)) return ERROR;
  const [one = "", other = "", separators] = values;
  const present = new Set(piecesOf(other, separators, evaluation));
  return piecesOf(one, separators, evaluation).some((item) => present.has(item));
}

const asWritten = (text: string): string => text;

export const STRING_LIST_FUNCTIONS: Builtins = {
  stringListSize: overItems((items) => BigInt(items.length)),
  stringListSum: summary((numbers) => (numbers.length === 0 ? 0 : SUMMARIES.sum(numbers))),
  stringListAvg: summary((all) => (all.length === 0 ? 0 : BINARY["/"](SUMMARIES.sum(all), BigInt(all.length)))),
  stringListMin: summary(SUMMARIES.min),
  stringListMax: summary(SUMMARIES.max),
  stringListMember: containment(asWritten, "item"),
  stringListIMember: containment(lowerAscii, "item"),
  stringListSubsetMatch: containment(asWritten, "list"),
  stringListISubsetMatch: containment(lowerAscii, "list"),
  stringListsIntersect: strict(2, 3, intersect),
};
