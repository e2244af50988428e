import { renameSync, writeFileSync } from "node:fs";

/** The wall clock of the Node processes that are started with its flags and variables. The machine's is never touched. */
export class Clock {
  readonly nodeFlags = ["--import", new URL("skewed-clock.mjs", import.meta.url).href];
  readonly env: Record<string, string>;

  constructor(private readonly file: string) {
    this.env = { CHAOS_SKEW_FILE: file };
    this.skew(0);
  }

  skew(ms: number): void {
    writeFileSync(`${this.file}.new`, String(ms));
    renameSync(`${this.file}.new`, this.file);
  }
}
