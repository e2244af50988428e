import type { Closure } from "./evaluation";
import { compileCall } from "./functions";
import { BINARY, UNARY } from "./operators";
import { attributesOf, type Compiled, lookUp, scopeOf, select, subscript, valueOf } from "./scope";
import { childrenOf, type Expr } from "./syntax";
import { asCondition, ERROR } from "./value";

export function compile(expr: Expr): Compiled {
  return { expr, closure: closureOf(expr), steps: sizeOf(expr) };
}

function sizeOf(expr: Expr): number {
  // Members of lists and ads pay for themselves when they are read.
  if (expr.kind === "list" || expr.kind === "ad") return 1 + childrenOf(expr).length;
  if (expr.kind === "literal" && typeof expr.value === "string") return 1 + expr.value.length / 100;
  return childrenOf(expr).reduce((size, child) => size + sizeOf(child), 1);
}

function closureOf(expr: Expr): Closure {
  switch (expr.kind) {
    case "literal":
      return () => expr.value;
    case "brackets":
      return closureOf(expr.inner);
    case "name": {
      const key = expr.name.toLowerCase();
      return (scope, run) => lookUp(scope, key, run, scope.target);
    }
    case "select": {
      const from = closureOf(expr.from);
      const key = expr.name.toLowerCase();
      return (scope, run) => select(from(scope, run), key, run);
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
      const left = closureOf(expr.left);
      const right = closureOf(expr.right);
      if (expr.operator === "&&" || expr.operator === "||") return logic(expr.operator === "||", left, right);
      const operate = BINARY[expr.operator];
      return (scope, run) => operate(left(scope, run), right(scope, run));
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
      return (scope, run) => ({ type: "list", source: expr, members: items.map((i) => () => valueOf(i, scope, run)) });
    }
    case "ad": {
      const attributes = attributesOf(expr.attributes.map(([name, value]) => ({ name, ...compile(value) })));
      return (scope) => scopeOf(attributes, scope);
    }
  }
}

/** Three-valued logic. `decisive` is the value that settles the matter alone: true for `||`, false for `&&`. */
function logic(decisive: boolean, left: Closure, right: Closure): Closure {
  return (scope, run) => {
    const first = asCondition(left(scope, run));
    if (first === decisive || first === ERROR) return first;
    const second = asCondition(right(scope, run));
    return second === !decisive ? first : second;
  };
}

function conditional(test: Closure, then: Closure, otherwise: Closure): Closure {
  return (scope, run) => {
    const condition = asCondition(test(scope, run));
    return typeof condition === "boolean" ? (condition ? then : otherwise)(scope, run) : condition;
  };
}
