import { invalid, LIMITS, type MatlabScalar, quoted } from "@/lib/model";
import { isNumeral, tooManyRows } from "../form/values";

export type MatlabValue = MatlabScalar | number[];

const CONSTANTS = new Map<string, MatlabScalar>(
  Object.entries({ pi: Math.PI, Inf: Infinity, inf: Infinity, NaN: NaN, nan: NaN, true: true, false: false }),
);
const ITEM = /\s*('(?:[^']|'')*'|"(?:[^"]|"")*"|\[[^\][]*\]|(?:lin|log)space\s*\([^()]*\)|[^\s,;'"[\]{}()]+)\s*[,;]?/gy;

/** The values that a text in MATLAB's notation lists. It is read here, and never by MATLAB. */
export function valuesInNotation(typed: string, label: string): MatlabValue[] {
  if (typed.length > LIMITS.valueCharacters)
    throw invalid("That is too many values to type. Use a range, or a table.", label);
  const text = typed.replace(/[‘’]/g, "'").replace(/[“”]/g, '"').trim();
  const isCell = text.startsWith("{") && text.endsWith("}");
  const values = listIn(isCell ? text.slice(1, -1) : text, label, isCell);
  if (values.length === 0) throw invalid("Give a value, such as 2, 0:0.1:1, [1 2 5] or {'a', 'b'}.", label);
  return values;
}

function listIn(typed: string, label: string, keepsArrays: boolean): MatlabValue[] {
  const text = typed.replace(/('(?:[^']|'')*'|"(?:[^"]|"")*")|(?:(?<!\s)\s+)?([:*/])\s*/g, "$1$2").trim();
  const items = [...text.matchAll(ITEM)];
  const rest = text.slice(items.reduce((length, [item]) => length + item.length, 0));
  if (rest) throw invalid(`${quoted(rest)} cannot be read. A quote or a bracket may be open.`, label);
  let count = 0;
  return items.flatMap(([, item = ""]) => {
    const values = valuesOf(item, label);
    if ((count += values.length) > LIMITS.variationsPerBatch) throw tooManyRows();
    if (!keepsArrays || !item.startsWith("[")) return values;
    if (/[;'"]/.test(item)) throw invalid(`${quoted(item)} is not one row of numbers. Load it from a file.`, label);
    return [values.map(Number)];
  });
}

function valuesOf(item: string, label: string): MatlabValue[] {
  const [quote = ""] = item;
  if (quote === "'" || quote === '"') return [item.slice(1, -1).replaceAll(quote + quote, quote)];
  if (quote === "[") return listIn(item.slice(1, -1), label, false);
  const number = (text: string): number => numberOf(text.trim(), label);
  const [, scale, list] = /^(lin|log)space\s*\((.*)\)$/s.exec(item) ?? [];
  if (list !== undefined) return spaced(list.split(",").map(number), scale === "log", label);
  const parts = item.split(":");
  if (parts.length === 1) return [CONSTANTS.get(item) ?? number(item)];
  const [from = 0, step = 1, to = 0, extra] = (parts.length === 2 ? parts.toSpliced(1, 0, "1") : parts).map(number);
  const steps = Math.floor((to - from) / step + 1e-10);
  if (extra !== undefined || !(steps >= 0) || step === 0)
    throw invalid(`${quoted(item)} has no values. Write a range as first:step:last.`, label);
  if (steps >= LIMITS.variationsPerBatch) throw tooManyRows();
  return Array.from({ length: steps + 1 }, (_, at) =>
    at === 0 ? from : Math.abs(from + at * step - to) < Math.abs(step) * 1e-10 ? to : rounded(from + at * step, step),
  );
}

/** So that 0:0.1:1 has 0.3 in it, and -0.3:0.1:0 ends at 0. */
const rounded = (value: number, step: number): number =>
  Math.abs(value) < Math.abs(step) * 1e-10 ? 0 : Number.isInteger(value) ? value : Number(value.toPrecision(15));

function spaced([from = NaN, to = NaN, count]: number[], isLogarithmic: boolean, label: string): number[] {
  const length = count ?? (isLogarithmic ? 50 : 100);
  if (Number.isNaN(to) || !Number.isInteger(length) || length < 1)
    throw invalid("Write it as linspace(first, last, count).", label);
  if (length > LIMITS.variationsPerBatch) throw tooManyRows();
  const step = (to - from) / Math.max(length - 1, 1);
  const values = Array.from({ length }, (_, at) => (at === length - 1 ? to : rounded(from + at * step, step)));
  return isLogarithmic ? values.map((value) => Number((10 ** value).toPrecision(15))) : values;
}

/** A number, or a product or quotient such as `2*pi`. */
function numberOf(text: string, label: string): number {
  return text.split(/(?=[*/])/).reduce((value, part) => {
    const [, operator, sign, factor = ""] = /^([*/]?)([-+]?)(.*)$/s.exec(part) ?? [];
    const known = CONSTANTS.get(factor);
    if (known === undefined && (factor.length > 100 || !isNumeral(factor)))
      throw invalid(`${quoted(text)} is not a number. Put a text in quotes.`, label);
    const next = Number(known ?? factor) * (sign === "-" ? -1 : 1);
    return operator === "/" ? value / next : value * next;
  }, 1);
}
