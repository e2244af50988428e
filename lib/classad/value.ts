import type { Scope } from "./scope";
import type { Expr } from "./syntax";

export const ERROR = Symbol.for("classad.error");

export interface RelTime {
  type: "reltime";
  seconds: number;
}

export interface AbsTime {
  type: "abstime";
  epochSeconds: number;
  offsetSeconds: number;
}

/** Members are evaluated when they are read: `size({Me})` is 1 even if `Me` is circular. */
export interface List {
  type: "list";
  members: (() => Value)[];
  /** What the list was written as. Lists that functions make have none. */
  source?: Expr;
}

/** An integer is a bigint of 64 bits, a real is a number, and UNDEFINED is `undefined`. */
export type Scalar = undefined | typeof ERROR | boolean | bigint | number | string;
export type Value = Scalar | RelTime | AbsTime | List | Scope;

export type TypeName =
  "undefined" | "error" | "boolean" | "integer" | "real" | "string" | "reltime" | "abstime" | "list" | "classad";

export function typeOf(value: Value): TypeName {
  switch (typeof value) {
    case "undefined":
      return "undefined";
    case "symbol":
      return "error";
    case "boolean":
      return "boolean";
    case "bigint":
      return "integer";
    case "number":
      return "real";
    case "string":
      return "string";
    default:
      return value.type;
  }
}

export const isList = (value: Value): value is List => typeof value === "object" && value.type === "list";
export const isAd = (value: Value): value is Scope => typeof value === "object" && value.type === "classad";
export const isRelTime = (value: Value): value is RelTime => typeof value === "object" && value.type === "reltime";
export const isAbsTime = (value: Value): value is AbsTime => typeof value === "object" && value.type === "abstime";

export const relTime = (seconds: number): RelTime => ({ type: "reltime", seconds });
export const listOf = (values: Value[]): List => ({ type: "list", members: values.map((value) => () => value) });
export const membersOf = (list: List): Value[] => list.members.map((member) => member());

export const MAX_INTEGER = 2n ** 63n - 1n;
export const MIN_INTEGER = -(2n ** 63n);
export const wrapInteger = (value: bigint): bigint => BigInt.asIntN(64, value);

/** A real that has no 64-bit integer becomes the least one, as it does in HTCondor on x86. */
export function truncate(real: number): bigint {
  return Math.abs(real) < 2 ** 63 ? BigInt(Math.trunc(real)) : MIN_INTEGER;
}

/** In arithmetic and comparisons a boolean counts as 1 or 0. */
export function asNumeric(value: Value): bigint | number | undefined {
  if (typeof value === "bigint" || typeof value === "number") return value;
  return typeof value === "boolean" ? BigInt(value) : undefined;
}

/** What a value means as a condition. */
export function asCondition(value: Value): boolean | undefined | typeof ERROR {
  if (typeof value === "boolean" || value === undefined) return value;
  if (typeof value === "bigint") return value !== 0n;
  return typeof value === "number" ? value !== 0 : ERROR;
}

export const isTrue = (value: Value): boolean => asCondition(value) === true;

/** How a Rank is read: whatever is not a number counts as 0. */
export const toNumber = (value: Value): number => Number(asNumeric(value) ?? 0);
