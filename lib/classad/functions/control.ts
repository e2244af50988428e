import type { Evaluation } from "../evaluation";
import { parseExpr } from "../parse";
import { printExpr, printName } from "../print";
import { type Attribute, type Compiled, type Scope, scopeOf, SPECIAL_NAMES, valueOf } from "../scope";
import { childrenOf, ClassAdSyntaxError, type Expr } from "../syntax";
import { asCondition, ERROR, isAd, isList, isTrue, listOf, membersOf, type Value } from "../value";
import { type Builtin, type Builtins, lazy } from "./builtin";
import { textOf } from "./conversion";
import { matches } from "./patterns";

const ifThenElse = lazy(3, 3, ([test, then, otherwise]) => (scope, run) => {
  const condition = asCondition(test?.closure(scope, run));
  return typeof condition === "boolean" ? (condition ? then : otherwise)?.closure(scope, run) : condition;
});

const evalText = lazy(1, 1, ([source], compile) => (scope, run) => {
  const value = source?.closure(scope, run);
  if (value === undefined || value === ERROR) return ERROR;
  const text = textOf(value, run);
  run.spend(text.length);
  try {
    return valueOf(compile(parseExpr(text)), scope, run);
  } catch (error) {
    if (error instanceof ClassAdSyntaxError) return ERROR;
    throw error;
  }
});

function findAttribute(scope: Scope | undefined, name: string): Attribute | undefined {
  return scope && (scope.attributes.find(name.toLowerCase()) ?? findAttribute(scope.parent, name));
}

/** The expression of the attribute that an argument names. */
function named(argument: Compiled | undefined, scope: Scope): Attribute | undefined {
  return argument?.expr.kind === "name" ? findAttribute(scope, argument.expr.name) : undefined;
}

const isReference = (argument: Compiled | undefined): boolean =>
  argument?.expr.kind === "name" || argument?.expr.kind === "select";

function unparseAttribute(expr: Expr): string {
  if (expr.kind !== "ad") return printExpr(expr, "htcondor");
  const lines = expr.attributes.map(([name, value]) => `        ${printName(name)} = ${printExpr(value, "htcondor")}`);
  return `\n    [\n${lines.join(";\n")}\n    ]`;
}

const unparse = lazy(1, 1, ([argument]) => (scope, run) => {
  if (!isReference(argument)) return ERROR;
  const attribute = named(argument, scope);
  return attribute ? textOf(unparseAttribute(attribute.expr), run) : "";
});

/** Adds the names that the ad does not define, following those that it does. */
function collectUnresolved(expr: Expr, scope: Scope, run: Evaluation, found: Map<string, string | undefined>): void {
  run.spend(1);
  const qualifier = expr.kind === "select" && expr.from.kind === "name" ? expr.from.name.toLowerCase() : "";
  if (expr.kind !== "name" && (expr.kind !== "select" || !SPECIAL_NAMES.has(qualifier))) {
    return childrenOf(expr).forEach((child) => collectUnresolved(child, scope, run, found));
  }
  if (found.has(expr.name.toLowerCase())) return;
  const attribute = qualifier === "target" ? undefined : findAttribute(scope, expr.name);
  found.set(expr.name.toLowerCase(), attribute ? undefined : expr.name);
  if (attribute) collectUnresolved(attribute.expr, scope, run, found);
}

const unresolved = lazy(1, 2, ([argument, pattern]) => (scope, run) => {
  if (!isReference(argument)) return ERROR;
  const found = new Map<string, string | undefined>();
  const attribute = named(argument, scope);
  if (attribute) collectUnresolved(attribute.expr, scope, run, found);
  const names = [...found.keys()].sort().flatMap((key) => found.get(key) ?? []);
  if (!pattern) return names.join(",");
  const text = pattern.closure(scope, run);
  return typeof text === "string" ? names.some((name) => matches(text, name, "i", run) === true) : ERROR;
});

/** Evaluates the first argument inside each ad of a list. What those ads lack comes from the caller's. */
function inEachContext(whenUndefined: Value, summarise: (results: Value[]) => Value): Builtin {
  return lazy(2, 2, ([argument, contexts]) => (scope, run) => {
    const expr = argument?.expr;
    const isOwn = expr?.kind === "select" && expr.from.kind === "name" && expr.from.name.toLowerCase() === "my";
    const body = (isOwn ? findAttribute(scope, expr.name) : named(argument, scope)) ?? argument;
    const list = contexts?.closure(scope, run);
    if (list === undefined) return whenUndefined;
    if (!body || !isList(list)) return ERROR;
    return summarise(
      membersOf(list).map((ad) => (isAd(ad) ? valueOf(body, scopeOf(ad.attributes, scope), run) : ERROR)),
    );
  });
}

export const CONTROL_FUNCTIONS: Builtins = {
  ifThenElse,
  eval: evalText,
  debug: lazy(
    1,
    1,
    ([argument]) =>
      (scope, run) =>
        argument?.closure(scope, run),
  ),
  unparse,
  unresolved,
  evalInEachContext: inEachContext(undefined, listOf),
  countMatches: inEachContext(0n, (results) => BigInt(results.filter(isTrue).length)),
};
