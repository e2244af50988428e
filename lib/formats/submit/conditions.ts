import { booleanIn, invalid, quoted } from "@/lib/model";
import type { Line } from "./lines";

/** The HTCondor release whose language this is, for `if version >= ...`. */
const VERSION = [25, 7, 2];

interface Branch {
  at: string;
  active: boolean;
  /** Some branch of this `if` has been taken, or the whole `if` is being skipped. */
  settled: boolean;
  sawElse: boolean;
}

/** Follows `if`, `elif`, `else` and `endif`. */
export class Conditions {
  private readonly open: Branch[] = [];

  get active(): boolean {
    return this.open.at(-1)?.active ?? true;
  }

  /** `holds` is only called when the answer matters. */
  follow(word: string, { at }: Line, holds: () => boolean): void {
    if (word === "if") {
      const active = this.active && holds();
      this.open.push({ at, active, settled: active || !this.active, sawElse: false });
      return;
    }
    const branch = this.open.at(-1);
    if (!branch) throw invalid(`${word} has no if before it`, at);
    if (word === "endif") return void this.open.pop();
    if (branch.sawElse) throw invalid(`${word} cannot follow else`, at);
    branch.sawElse = word === "else";
    branch.active = !branch.settled && (branch.sawElse || holds());
    branch.settled ||= branch.active;
  }

  checkClosed(): void {
    const branch = this.open.at(-1);
    if (branch) throw invalid("this if has no endif", branch.at);
  }
}

/** `text` has had its macros expanded. */
export function conditionHolds(text: string, isDefined: (name: string) => boolean, at: string): boolean {
  const [, not = "", rest = ""] = /^(!?)\s*([^]*)$/.exec(text.trim()) ?? [];
  const defined = /^defined(?:\s+([^]*))?$/i.exec(rest);
  if (defined) return isDefined(defined[1] ?? "") === !not;
  const version = /^version\s*([<>=!]=|[<>])\s*(\d+(?:\.\d+){0,2})$/i.exec(rest);
  const value = version ? versionIs(version[1] ?? "", version[2] ?? "") : rest !== "" && booleanIn(rest);
  if (value === undefined) throw invalid(`${quoted(text)} is neither true nor false`, at);
  return value === !not;
}

function versionIs(operator: string, version: string): boolean | undefined {
  const differences = version.split(".").map((part, position) => (VERSION[position] ?? 0) - Number(part));
  return booleanIn(`${differences.find((difference) => difference !== 0) ?? 0} ${operator} 0`);
}
