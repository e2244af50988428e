import { type ApplicationField, invalid, LIMITS, quoted, someOf, SWEEP_FIELD_TYPES } from "@/lib/model";
import { inNaturalOrder } from "../form/batch-form";
import { countIn, isNumeral, valuesIn } from "../form/values";
import { wordsOf } from "../form/words";

/** The values of one field, checked. Files are given by their paths, one to a line. */
export function readField(field: ApplicationField, typed: string, paths: string[]): string[] {
  const { label, type, required, options = [], flag = "" } = field;
  if (type === "switch") {
    if (!["", "true", "false"].includes(typed)) throw invalid("Give true or false.", label);
    return typed === "true" ? [flag] : [];
  }
  if (typed.trim() === "") {
    if (required || SWEEP_FIELD_TYPES.some((each) => each === type))
      throw invalid(takesFiles(field) ? "Choose a file." : "Fill this in.", label);
    return [];
  }
  if (takesFiles(field)) return readFiles(field, typed.split("\n"), paths);
  if (/[\r\n]/.test(typed)) throw invalid("Give one line.", label);
  if (type === "choice" && !options.includes(typed)) throw invalid(`Choose one of ${someOf(options)}.`, label);
  if (type === "count") return [String(countIn(typed, label, field.least ?? 1, field.most ?? LIMITS.jobsPerBatch))];
  if (type === "range") return valuesIn(typed, label).map((value) => readNumber(field, value));
  if (type === "words") return wordsOf(typed, label);
  return [type === "integer" || type === "number" ? readNumber(field, typed.trim()) : typed];
}

function readFiles({ label, type }: ApplicationField, chosen: string[], paths: string[]): string[] {
  if (chosen.length > 1 && (type === "file" || type === "parts")) throw invalid("Choose one file.", label);
  const known = new Set(paths);
  const absent = chosen.find((path) => !known.has(path));
  if (absent !== undefined) throw invalid(`${quoted(absent)} is not among the files.`, label);
  return inNaturalOrder(chosen);
}

function readNumber({ label, type, least = -Infinity, most = Infinity }: ApplicationField, typed: string): string {
  if (/^[-+]?[1-9]\d{0,2},\d{3}$/.test(typed))
    throw invalid(`Write ${typed} as ${typed.replace(",", "")} or as ${typed.replace(",", ".")}.`, label);
  const text = typed.replace(/^([-+]?\d+),(\d+)$/, "$1.$2");
  if (type === "integer" ? !/^[-+]?\d+$/.test(text) : !isNumeral(text))
    throw invalid(`${quoted(typed)} is not a ${type === "integer" ? "whole " : ""}number.`, label);
  if (Number(text) < least) throw invalid(`${typed} is below the least, ${least}.`, label);
  if (Number(text) > most) throw invalid(`${typed} is above the most, ${most}.`, label);
  return text;
}

export const takesFiles = ({ type }: Pick<ApplicationField, "type">): boolean =>
  ["file", "files", "each", "parts"].includes(type);

export const valueOfField = ({ name, initial = "" }: ApplicationField, values: Record<string, string>): string =>
  Object.hasOwn(values, name) ? (values[name] ?? "") : initial;
