import { LRUCache } from "lru-cache";
import { ClassAd, ClassAdSyntaxError, compile, evaluate, type Expr, parseExpr, type Value } from "@/lib/classad";

const parsed = new LRUCache<string, Expr>({ maxSize: 1_000_000, sizeCalculation: (_, text) => text.length + 100 });
const NO_ATTRIBUTES = new ClassAd();

/** Parses by the rules of submit files. Curly quotes from a word processor count as straight ones. */
export function parseSetting(text: string): Expr {
  let expr = parsed.get(text);
  if (!expr) parsed.set(text, (expr = parseAsTyped(text)));
  return expr;
}

/** A word processor makes quotes curly. */
function parseAsTyped(text: string): Expr {
  return parseExpr(
    text.replace(/"(?:\\"|[^"])*"|[\u201c-\u201e]/g, (found) => (found.length === 1 ? '"' : found)),
    "submit",
  );
}

/** The value of an expression that needs no ad, such as `10 - 3`. Bad syntax gives UNDEFINED. */
export function constantIn(text: string): Value {
  if (/^(0|[1-9]\d{0,14})$/.test(text)) return BigInt(text);
  try {
    return evaluate(compile(parseSetting(text)), NO_ATTRIBUTES, undefined, { nowSeconds: 0 });
  } catch (error) {
    if (error instanceof ClassAdSyntaxError) return undefined;
    throw error;
  }
}

/** Leading zeros are allowed, since indices are often written `007`. */
export function numberIn(text: string): bigint | number | undefined {
  const value = constantIn(text.trim().replace(/^([-+]?)0+(?=\d+$)/, "$1"));
  if (typeof value === "boolean") return BigInt(value);
  return typeof value === "bigint" || typeof value === "number" ? value : undefined;
}

export function integerIn(text: string): number | undefined {
  const value = Math.trunc(Number(numberIn(text)));
  return Number.isSafeInteger(value) ? value || 0 : undefined;
}

export function booleanIn(text: string): boolean | undefined {
  if (/^(true|t|yes|y)$/i.test(text)) return true;
  if (/^(false|f|no|n)$/i.test(text)) return false;
  const value = numberIn(text);
  return value === undefined ? undefined : Number(value) !== 0;
}
