import type { Closure } from "./evaluation";
import { compileCall } from "./functions";
import { STEPS_TO } from "./limits";
import { BINARY, UNARY } from "./operators";
import {
  attributesOf,
  type Compiled,
  keyOf,
  qualifiedReaderOf,
  readerOf,
  scopeOf,
  select,
  subscript,
  valueOf,
} from "./scope";
import { shortcutFor } from "./shortcuts";
import { childrenOf, type Expr, withoutBrackets } from "./syntax";
import { asCondition, ERROR, listOf } from "./value";
import { spendWork } from "./work";

export function compile(expr: Expr): Compiled {
  const constant = expr.kind === "literal" ? expr.value : undefined;
  const steps = sizeOf(expr);
  spendWork(steps * STEPS_TO.compileNode);
  return { expr, closure: closureOf(expr), steps, constant };
}

/** In steps of an evaluation. */
export function sizeOf(expr: Expr): number {
  // Members of lists and ads pay for themselves when they are read.
  if (expr.kind === "list" || expr.kind === "ad") return 1 + childrenOf(expr).length;
  if (expr.kind === "literal" && typeof expr.value === "string") return 1 + Math.floor(expr.value.length / 100);
  return childrenOf(expr).reduce((size, child) => size + sizeOf(child), 1);
}

function closureOf(expr: Expr): Closure {
  switch (expr.kind) {
    case "literal": {
      const { value } = expr;
      return () => value;
    }
    case "brackets":
      return closureOf(expr.inner);
    case "name":
      return readerOf(keyOf(expr.name));
    case "select": {
      const from = closureOf(expr.from);
      const key = keyOf(expr.name);
      const general: Closure = (scope, run) => select(from(scope, run), key, run);
      return expr.from.kind === "name" ? qualifiedReaderOf(expr.from.name.toLowerCase(), key, general) : general;
    }
    case "subscript": {
      const from = closureOf(expr.from);
      const index = closureOf(expr.index);
      return (scope, run) => subscript(from(scope, run), index(scope, run), run);
    }
    case "unary": {
      const operate = UNARY[expr.operator];
      const operand = closureOf(expr.operand);
      return (scope, run) => operate(operand(scope, run));
    }
    case "binary": {
      if (expr.operator === "&&" || expr.operator === "||")
        return logic(expr.operator === "||", operandsOf(expr, expr.operator).map(closureOf));
      const left = closureOf(expr.left);
      const right = closureOf(expr.right);
      const operate = BINARY[expr.operator];
      return shortcutFor(expr.operator, left, right) ?? ((scope, run) => operate(left(scope, run), right(scope, run)));
    }
    case "conditional":
      return conditional(closureOf(expr.test), closureOf(expr.then), closureOf(expr.otherwise));
    case "default": {
      const value = closureOf(expr.value);
      const fallback = closureOf(expr.fallback);
      return (scope, run) => value(scope, run) ?? fallback(scope, run);
    }
    case "call":
      return compileCall(expr.name, expr.args.map(compile), compile);
    case "list": {
      const items = expr.items.map(compile);
      if (items.every(({ constant }) => constant !== undefined)) {
        const list = { ...listOf(items.map(({ constant }) => constant)), source: expr };
        const steps = items.reduce((sum, item) => sum + item.steps, 0);
        return (_, run) => (run.spend(steps), list);
      }
      return (scope, run) => ({ type: "list", source: expr, members: items.map((i) => () => valueOf(i, scope, run)) });
    }
    case "ad": {
      const attributes = attributesOf(expr.attributes.map(([name, value]) => ({ name, ...compile(value) })));
      return (scope) => scopeOf(attributes, scope);
    }
  }
}

/** The parts of a chain such as `a && (b && c)`. How they are grouped makes no difference. */
function operandsOf(expr: Expr, operator: "&&" | "||"): Expr[] {
  const operands: Expr[] = [];
  const pending = [expr];
  for (let next = pending.pop(); next; next = pending.pop()) {
    const inner = withoutBrackets(next);
    if (inner.kind === "binary" && inner.operator === operator) pending.push(inner.right, inner.left);
    else operands.push(inner);
  }
  return operands;
}

/** Three-valued logic. `decisive` is the value that settles the matter alone: true for `||`, false for `&&`. */
function logic(decisive: boolean, operands: Closure[]): Closure {
  return (scope, run) => {
    let result: boolean | undefined = !decisive;
    for (const operand of operands) {
      const condition = asCondition(operand(scope, run));
      if (condition === undefined) result = undefined;
      else if (condition === decisive || condition === ERROR) return condition;
    }
    return result;
  };
}

function conditional(test: Closure, then: Closure, otherwise: Closure): Closure {
  return (scope, run) => {
    const condition = asCondition(test(scope, run));
    return typeof condition === "boolean" ? (condition ? then : otherwise)(scope, run) : condition;
  };
}
