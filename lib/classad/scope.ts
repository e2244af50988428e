import type { Closure, Evaluation } from "./evaluation";
import type { Expr } from "./syntax";
import { ERROR, isAd, isList, listOf, membersOf, type Value } from "./value";

export interface Compiled {
  expr: Expr;
  closure: Closure;
  /** What one run costs: the number of nodes in the tree. */
  steps: number;
}

export interface Attribute extends Compiled {
  name: string;
}

export interface Attributes {
  /** `key` is the name in lower case. */
  find(key: string): Attribute | undefined;
  all(): Attribute[];
}

/** An ad in its place, which is also the value of an ad: inside another one, or at the top and facing a target. */
export interface Scope {
  type: "classad";
  attributes: Attributes;
  parent: Scope | undefined;
  target: Scope | undefined;
}

export function attributesOf(list: Attribute[]): Attributes {
  const byKey = new Map(list.map((attribute) => [attribute.name.toLowerCase(), attribute]));
  return { find: (key) => byKey.get(key), all: () => [...byKey.values()] };
}

export function scopeOf(attributes: Attributes, parent?: Scope): Scope {
  return { type: "classad", attributes, parent, target: undefined };
}

export function pair(my: Attributes, target: Attributes | undefined): Scope {
  const scope = scopeOf(my);
  if (target) scope.target = { type: "classad", attributes: target, parent: undefined, target: scope };
  return scope;
}

const topOf = (scope: Scope): Scope => (scope.parent ? topOf(scope.parent) : scope);

/** Names that mean something when no attribute has them. */
export const SPECIAL_NAMES = new Map<string, Closure>([
  ["my", (scope) => scope],
  ["self", (scope) => scope],
  ["target", (scope) => topOf(scope).target],
  ["other", (scope) => topOf(scope).target],
  ["parent", (scope) => scope.parent],
  ["root", topOf],
  ["toplevel", topOf],
  ["currenttime", (_, { context }) => BigInt(Math.floor(context.nowSeconds))],
]);

export function valueOf(attribute: Compiled, scope: Scope, evaluation: Evaluation): Value {
  const value = evaluation.follow(attribute.closure, attribute.steps, scope);
  if (typeof value === "string") evaluation.spendOnText(value.length);
  return value;
}

/** Looks outwards from an ad. A bare name in an ad at the top then tries the target, which `MY.name` does not. */
export function lookUp(start: Scope, key: string, evaluation: Evaluation, target: Scope | undefined): Value {
  for (let scope: Scope | undefined = start; scope; scope = scope.parent) {
    const attribute = scope.attributes.find(key);
    if (attribute) return valueOf(attribute, scope, evaluation);
  }
  const special = SPECIAL_NAMES.get(key);
  if (special) return special(start, evaluation);
  return target && lookUp(target, key, evaluation, undefined);
}

export function select(from: Value, key: string, evaluation: Evaluation): Value {
  if (isAd(from)) return lookUp(from, key, evaluation, undefined);
  if (!isList(from)) return from === undefined ? from : ERROR;
  const selectFromMember: (member: Value) => Closure = (member) => () => select(member, key, evaluation);
  const nowhere = scopeOf(attributesOf([]));
  return listOf(membersOf(from).map((member) => evaluation.follow(selectFromMember(member), 1, nowhere)));
}

export function subscript(from: Value, index: Value, evaluation: Evaluation): Value {
  if (from === ERROR || index === ERROR) return ERROR;
  if (from === undefined || index === undefined) return undefined;
  if (isList(from) && typeof index === "bigint") {
    const member = from.members[Number(index)];
    return member ? member() : ERROR;
  }
  if (!isAd(from) || typeof index !== "string") return ERROR;
  const attribute = from.attributes.find(index.toLowerCase());
  return attribute && valueOf(attribute, from, evaluation);
}
