import { formatCount, invalid, LIMITS, type Setting } from "@/lib/model";
import type { Clause, Relation } from "./syntax";
import { AMOUNTS, checkName, CONDITIONS, faultIn, HARMLESS, REPEATABLE } from "./vocabulary";

export interface Notice {
  text: string;
  at: string;
}

export const relationsIn = (clause: Clause): Relation[] =>
  clause.kind === "relation" ? [clause] : clause.parts.flatMap(relationsIn);

/** One job's attributes, and the submit keys that are made of them. */
export class XrslJob {
  readonly at: string;
  /** What a machine must meet, all of it. */
  readonly conditions: Clause[] = [];
  readonly settings = new Map<string, Setting>();
  readonly notices: Notice[] = [];
  private readonly relations = new Map<string, Relation[]>();

  constructor(clause: Clause) {
    this.at = clause.at;
    relationsIn(clause).forEach(checkName);
    this.add(clause);
  }

  all(name: string): Relation[] {
    return this.relations.get(name) ?? [];
  }

  /** As in ARC, an empty value counts as none. */
  one(name: string): Relation | undefined {
    return this.all(name).find(({ values }) => values.some((value) => value !== ""));
  }

  /** `value` is in the syntax of a submit file, so users' text in it must have been escaped. */
  set(key: string, value: string | number, from: Relation): void {
    if (String(value).length > LIMITS.valueCharacters)
      throw faultIn(from, `it grows beyond ${formatCount(LIMITS.valueCharacters)} characters`);
    this.settings.set(key, { key, value: String(value), at: from.at });
  }

  notice({ at }: Clause, text: string): void {
    this.notices.push({ text, at });
  }

  private add(clause: Clause): void {
    if (clause.kind === "+") throw invalid("+ lists whole jobs, so it cannot be inside one", clause.at);
    if (clause.kind === "&") return clause.parts.forEach((part) => this.add(part));
    const relations = relationsIn(clause);
    const effective = relations.filter(({ name }) => !HARMLESS.includes(name));
    for (const each of relations.filter(({ name }) => HARMLESS.includes(name))) {
      this.notice(each, `${each.typed} has no effect here`);
      this.remember(each);
    }
    const other = effective.find(({ name }) => !CONDITIONS.includes(name));
    if (other && clause.kind === "|")
      throw faultIn(other, `it cannot be one of several alternatives; only ${CONDITIONS.join(", ")} can`);
    if (other) this.keep(other);
    else if (effective.length > 0) this.conditions.push(clause);
  }

  private keep(relation: Relation): void {
    const { name, operator } = relation;
    if (operator !== "=" && !(AMOUNTS.includes(name) && operator.startsWith(">")))
      throw faultIn(relation, `expected =, but found ${operator}`);
    const [earlier] = this.all(name);
    if (earlier && !REPEATABLE.includes(name)) throw faultIn(relation, `it is already given at ${earlier.at}`);
    this.remember(relation);
  }

  private remember(relation: Relation): void {
    const all = this.all(relation.name);
    all.push(relation);
    this.relations.set(relation.name, all);
  }
}
