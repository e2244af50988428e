import { quoted } from "@/lib/model";
import { tell } from "../terminal";

/** A flag's full name, how many values it takes, and the fewest letters that stand for it. `rest` takes all up to the next flag. */
export type FlagSpec = Record<string, [values: number | "rest", shortest: number]>;

export interface Flag {
  name: string;
  values: string[];
  /** What follows a colon, as in `-af:jh`. */
  options: string;
}

/** HTCondor's flags: one dash or two, any letter case, and any long enough start of the name. */
export class Flags {
  readonly words: string[] = [];
  readonly given: Flag[] = [];

  constructor(args: string[], spec: FlagSpec) {
    for (let at = 0; at < args.length; at++) {
      const [, typed, options = ""] = /^--?([a-z][\w-]*)(?::(.*))?$/i.exec(args[at] ?? "") ?? [];
      if (typed === undefined) {
        this.words.push(args[at] ?? "");
        continue;
      }
      const start = typed.toLowerCase().replaceAll("_", "-");
      const [name, [count] = [0]] =
        Object.entries(spec).find(([full, [, shortest]]) => full.startsWith(start) && start.length >= shortest) ?? [];
      if (!name)
        throw new Error(
          `${/^h(elp)?$/.test(start) ? "" : `-${typed} is not supported. `}Gleaner's version takes: ${Object.keys(spec)
            .map((each) => `-${each}`)
            .join(" ")}`,
        );
      const next = args.findIndex((word, position) => position > at && /^--?[a-z]/i.test(word));
      const values = args.slice(at + 1, count !== "rest" ? at + 1 + count : next < 0 ? undefined : next);
      if (values.length < (count === "rest" ? 1 : count))
        throw new Error(`-${name} needs ${count === 2 ? "two values" : "a value"}.`);
      this.given.push({ name, values, options });
      at += values.length;
    }
  }

  has(...names: string[]): boolean {
    return this.given.some(({ name }) => names.includes(name));
  }

  /** For flags that cannot change a result, which a script should not fail for. */
  warnOfIdle(...names: string[]): void {
    for (const name of names) if (this.has(name)) tell(`WARNING: -${name} has no effect here`);
  }

  values(name: string): string[] {
    return this.given.filter((flag) => flag.name === name).flatMap(({ values }) => values);
  }

  number(name: string): number | undefined {
    const text = this.values(name).at(-1);
    if (text !== undefined && !/^[-+]?\d+$/.test(text))
      throw new Error(`-${name} needs a whole number, not ${quoted(text)}.`);
    return text === undefined ? text : Number(text);
  }
}
