import type { Closure } from "../evaluation";
import type { Compiled } from "../scope";
import { childrenOf, type Expr, withoutBrackets } from "../syntax";
import { ERROR } from "../value";
import { ARGUMENT_FUNCTIONS } from "./arguments";
import type { Builtin } from "./builtin";
import { CONTROL_FUNCTIONS } from "./control";
import { CONVERSION_FUNCTIONS } from "./conversion";
import { LIST_FUNCTIONS } from "./lists";
import { MATH_FUNCTIONS } from "./math";
import { PATTERN_FUNCTIONS, problemInPattern } from "./patterns";
import { SOFTWARE_FUNCTIONS } from "./software";
import { STRING_LIST_FUNCTIONS } from "./string-lists";
import { STRING_FUNCTIONS } from "./strings";
import { TIME_FUNCTIONS } from "./times";
import { VERSION_FUNCTIONS } from "./versions";

const BUILTINS = new Map<string, Builtin>(
  Object.entries({
    ...ARGUMENT_FUNCTIONS,
    ...CONTROL_FUNCTIONS,
    ...CONVERSION_FUNCTIONS,
    ...LIST_FUNCTIONS,
    ...MATH_FUNCTIONS,
    ...PATTERN_FUNCTIONS,
    ...SOFTWARE_FUNCTIONS,
    ...STRING_FUNCTIONS,
    ...STRING_LIST_FUNCTIONS,
    ...TIME_FUNCTIONS,
    ...VERSION_FUNCTIONS,
  }).map(([name, builtin]) => [name.toLowerCase(), builtin]),
);
const TAKES_PATTERN = new Set(Object.keys(PATTERN_FUNCTIONS).map((name) => name.toLowerCase()));

const accepts = (builtin: Builtin, count: number): boolean =>
  count >= builtin.fewestArguments && count <= builtin.mostArguments;

export function compileCall(name: string, args: Compiled[], compile: (expr: Expr) => Compiled): Closure {
  const builtin = BUILTINS.get(name.toLowerCase());
  return builtin && accepts(builtin, args.length) ? builtin.bind(args, compile) : () => ERROR;
}

/** Calls that can only ever give ERROR, so that a description can be refused before its jobs wait for ever. */
export function problemsIn(expr: Expr, problems: string[] = []): string[] {
  const own = expr.kind === "call" ? problemInCall(expr.name, expr.args) : undefined;
  if (own) problems.push(own);
  for (const child of childrenOf(expr)) problemsIn(child, problems);
  return problems;
}

function problemInCall(name: string, args: Expr[]): string | undefined {
  const builtin = BUILTINS.get(name.toLowerCase());
  if (!builtin) return `there is no function ${name}()`;
  if (!accepts(builtin, args.length)) return `${name}() cannot take ${args.length} argument(s)`;
  const pattern = TAKES_PATTERN.has(name.toLowerCase()) && args[0] ? withoutBrackets(args[0]) : undefined;
  return pattern?.kind === "literal" && typeof pattern.value === "string" ? problemInPattern(pattern.value) : undefined;
}
