// What condor_q, condor_history and condor_status have in common: choosing ads, and printing them for scripts.

import {
  adToJson,
  ClassAd,
  ClassAdSyntaxError,
  compile,
  type Compiled,
  type Context,
  evaluate,
  evaluateToJson,
  isTrue,
  printExpr,
  printTypedJson,
} from "@/lib/classad";
import { parseSetting, printf, quoted } from "@/lib/model";
import { print, printJsonArray, printPart } from "../terminal";
import { type Flag, Flags, type FlagSpec } from "./flags";

export const AD_FLAGS: FlagSpec = {
  constraint: [1, 3],
  long: [0, 1],
  json: [0, 2],
  af: ["rest", 2],
  autoformat: ["rest", 5],
  format: [2, 2],
  attributes: [1, 4],
  limit: [1, 3],
};

const context = (): Context => ({ nowSeconds: Date.now() / 1000, random: Math.random });

function compiled(text: string): Compiled {
  try {
    return compile(parseSetting(text));
  } catch (error) {
    throw error instanceof ClassAdSyntaxError ? new Error(`${error.message}, in ${quoted(text)}`) : error;
  }
}

/** A text as it is, and anything else as an expression. */
function shown(expression: Compiled, ad: ClassAd, keepsQuotes = false): string {
  const value = evaluateToJson(expression, ad, undefined, context());
  return value.type === "string" && !keepsQuotes ? (value.value as string) : printTypedJson(value);
}

export function textIn(ad: ClassAd, name: string): string {
  const value = ad.evaluate(name, undefined, context());
  return value === undefined || typeof value === "object" || typeof value === "symbol" ? "" : String(value);
}

export const numberOf = (ad: ClassAd, name: string): number => Number(textIn(ad, name));

export function constraintOf(flags: Flags): (ad: ClassAd) => boolean {
  const constraints = flags.values("constraint").map(compiled);
  return (ad) => constraints.every((each) => isTrue(evaluate(each, ad, undefined, context())));
}

export const jobIdInAd = (ad: ClassAd): string => `${textIn(ad, "ClusterId")}.${textIn(ad, "ProcId")}`;

/** Says whether the flags asked for one of the forms that scripts read. */
export async function printForScripts(flags: Flags, ads: ClassAd[]): Promise<boolean> {
  const columns = flags.given.filter(({ name }) => name === "af" || name === "autoformat");
  const wanted = [...flags.values("attributes"), ...columns.flatMap(({ values }) => values)].flatMap((list) =>
    list.toLowerCase().split(/[\s,]+/),
  );
  const chosen = (ad: ClassAd): ReturnType<ClassAd["all"]> =>
    ad
      .all()
      .filter(({ name }) => wanted.length === 0 || wanted.includes(name.toLowerCase()))
      .sort((one, other) => one.name.toLowerCase().localeCompare(other.name.toLowerCase()));

  if (flags.has("json")) {
    // As in HTCondor, no ads print nothing at all.
    if (ads.length > 0)
      await printJsonArray(
        ads.map((ad) => adToJson(chosen(ad).reduce((copy, { name, expr }) => copy.set(name, expr), new ClassAd()))),
      );
  } else if (flags.has("long")) {
    for (const ad of ads)
      print(
        `${chosen(ad)
          .map(({ name, expr }) => `${name} = ${printExpr(expr, "submit")}`)
          .join("\n")}\n`,
      );
  } else if (columns.length > 0) {
    printColumns(
      columns.flatMap(({ values }) => values),
      columns.map(({ options }) => options).join(""),
      ads,
    );
  } else if (flags.has("format")) {
    printFormatted(
      flags.given.filter(({ name }) => name === "format"),
      ads,
    );
  }
  return isForScripts(flags);
}

export const isForScripts = (flags: Flags): boolean => flags.has("json", "long", "af", "autoformat", "format");

function printColumns(texts: string[], options: string, ads: ClassAd[]): void {
  const has = (letter: string): boolean => options.includes(letter);
  const cell = (text: string, expression: Compiled, ad: ClassAd): string => {
    const raw = has("r") ? ad.get(text) : undefined;
    return (has("l") ? `${text} = ` : "") + (raw ? printExpr(raw, "submit") : shown(expression, ad, has("V")));
  };
  const expressions = texts.map((text) => [text, compiled(text)] as const);
  const rows = ads.map((ad) => [
    ...(has("j") ? [jobIdInAd(ad)] : []),
    ...expressions.map(([text, expression]) => cell(text, expression, ad)),
  ]);
  const lines = has("h") ? [[...(has("j") ? ["ID"] : []), ...texts], ...rows] : rows;
  const widths =
    lines[0]?.map((_, column) =>
      has("h") ? lines.reduce((most, line) => Math.max(most, line[column]?.length ?? 0), 0) : 0,
    ) ?? [];
  const separator = (has(",") ? "," : "") + (has("t") ? "\t" : has("n") ? "\n" : " ");
  for (const line of lines)
    print(
      (has("g") ? "\n" : "") +
        line
          .map((text, column) => (column < line.length - 1 ? text.padEnd(widths[column] ?? 0) : text))
          .join(separator),
    );
}

/** As in HTCondor, a format whose attribute is undefined prints nothing. */
function printFormatted(formats: Flag[], ads: ClassAd[]): void {
  const parts = formats.map(({ values: [format = "", text = ""] }) => ({
    format: format
      .replaceAll("\\n", "\n")
      .replaceAll("\\t", "\t")
      .replace(/(?<=%[-\d.]*)v/i, "s"),
    expression: compiled(text),
  }));
  for (const ad of ads) {
    for (const { format, expression } of parts) {
      const value = evaluate(expression, ad, undefined, context());
      if (value !== undefined)
        printPart(
          printf(format, typeof value === "bigint" || typeof value === "number" ? value : shown(expression, ad)) ??
            format,
        );
    }
  }
}

const two = (value: number): string => String(value).padStart(2, "0");

/** `12/25 16:47` */
export function shortDate(seconds: number): string {
  const date = new Date(seconds * 1000);
  return `${String(date.getMonth() + 1).padStart(2)}/${String(date.getDate()).padEnd(2)} ${two(date.getHours())}:${two(date.getMinutes())}`;
}

/** `12/25/2026 16:47:03` */
export function longDate(date: Date): string {
  return `${two(date.getMonth() + 1)}/${two(date.getDate())}/${date.getFullYear()} ${date.toTimeString().slice(0, 8)}`;
}

/** `0+00:00:06` */
export function duration(seconds: number): string {
  const whole = Math.max(Math.floor(seconds), 0);
  return `${Math.floor(whole / 86_400)}+${two(Math.floor(whole / 3_600) % 24)}:${two(Math.floor(whole / 60) % 60)}:${two(whole % 60)}`;
}
