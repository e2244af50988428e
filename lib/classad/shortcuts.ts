// The comparisons that matching is made of, for the types that they mostly meet. Each is written out, because the
// JavaScript engine specialises a function by its place in the source. All other operands go to `BINARY`.

import { equalsIgnoringCase } from "./bytes";
import type { Closure } from "./evaluation";
import { BINARY } from "./operators";
import type { BinaryOperator } from "./syntax";
import type { Value } from "./value";

export function equal(a: Value, b: Value): Value {
  if (typeof a === "string" && typeof b === "string") return equalsIgnoringCase(a, b);
  return typeof a === "bigint" && typeof b === "bigint" ? a === b : BINARY["=="](a, b);
}

export function identical(a: Value, b: Value): Value {
  return typeof a === "object" ? BINARY["=?="](a, b) : a === b;
}

const opposite = (value: Value): Value => (typeof value === "boolean" ? !value : value);

export function shortcutFor(operator: BinaryOperator, left: Closure, right: Closure): Closure | undefined {
  switch (operator) {
    case "==":
      return (scope, run) => equal(left(scope, run), right(scope, run));
    case "!=":
      return (scope, run) => opposite(equal(left(scope, run), right(scope, run)));
    case "=?=":
      return (scope, run) => identical(left(scope, run), right(scope, run));
    case "=!=":
      return (scope, run) => opposite(identical(left(scope, run), right(scope, run)));
    case "<":
      return (scope, run) => {
        const a = left(scope, run);
        const b = right(scope, run);
        if (typeof a === "bigint" && typeof b === "bigint") return a < b;
        return typeof a === "number" && typeof b === "number" ? a < b : BINARY["<"](a, b);
      };
    case "<=":
      return (scope, run) => {
        const a = left(scope, run);
        const b = right(scope, run);
        if (typeof a === "bigint" && typeof b === "bigint") return a <= b;
        return typeof a === "number" && typeof b === "number" ? a <= b : BINARY["<="](a, b);
      };
    case ">":
      return (scope, run) => {
        const a = left(scope, run);
        const b = right(scope, run);
        if (typeof a === "bigint" && typeof b === "bigint") return a > b;
        return typeof a === "number" && typeof b === "number" ? a > b : BINARY[">"](a, b);
      };
    case ">=":
      return (scope, run) => {
        const a = left(scope, run);
        const b = right(scope, run);
        if (typeof a === "bigint" && typeof b === "bigint") return a >= b;
        return typeof a === "number" && typeof b === "number" ? a >= b : BINARY[">="](a, b);
      };
    default:
      return undefined;
  }
}
