import { existsSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import type { Instant } from "@/lib/model";

/** The owner's pause. It is kept on the disk, and by the wall clock, so that it outlasts a restart and runs on through sleep. */
export class Pause {
  /** Infinity until the owner resumes. */
  until: Instant;

  constructor(private readonly file: string) {
    this.until = existsSync(file) ? Number(readFileSync(file, "utf8")) : 0;
  }

  holdsAt(now: Instant): boolean {
    return now < this.until;
  }

  set(until: Instant): void {
    this.until = until;
    writeFileSync(`${this.file}.new`, String(until));
    renameSync(`${this.file}.new`, this.file);
  }
}

/** `90m`, `1h30m`, `2 hours` or `1d`. A bare number is minutes. */
export function durationMsIn(text: string): number | undefined {
  const units = { s: 1_000, m: 60_000, h: 3_600_000, d: 86_400_000 };
  const part =
    /\s*(\d{1,6}(?:\.\d+)?)\s*(?:(s)(?:ec(?:ond)?s?)?|(m)(?:in(?:ute)?s?)?|(h)(?:ours?|rs?)?|(d)(?:ays?)?|$)/g;
  const typed = text.trim().toLowerCase();
  if (typed === "" || typed.replace(part, "") !== "") return undefined;
  return [...typed.matchAll(part)].reduce(
    (sum, [, amount, ...unit]) => sum + Number(amount) * units[(unit.find(Boolean) ?? "m") as keyof typeof units],
    0,
  );
}
