import { randomBytes } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";

/**
 * The jobs of a plain batch are sent ahead and share sandboxes. Those of the second kind read their table from a data set,
 * which each agent keeps as a tree. In the third, every other job fails until the user has corrected the script.
 */
export const KINDS_OF_WORK = ["plain", "data set", "corrected"] as const;
type Kind = (typeof KINDS_OF_WORK)[number];

export const MISTAKE_CODE = 3;

/**
 * Each run of a job draws a mark and puts it in both its outputs, so that a result which mixes two attempts shows. One
 * job in five has a result too large to travel in a message.
 */
const script = (table: string, hasMistake: boolean): string => `#!/bin/sh -e
${hasMistake ? `[ $(($1 % 2)) = 0 ] || exit ${MISTAKE_CODE}` : ""}
read -r mark < /proc/sys/kernel/random/uuid
echo "$1 $mark"
{ echo "$1 $mark"; cat ${table} salt; [ $(($1 % 5)) != 0 ] || cat ${table} ${table} ${table} ${table}; } > result.$1
`;

/** The same in every batch, so that it stays in the agents' caches. */
const TABLE = Array.from({ length: 500 }, (_, row) => `${row * row}\n`).join("");

/** One batch in the user's folder, and what its jobs must leave there. */
export class Work {
  private readonly salt = `${randomBytes(16).toString("hex")}\n`;

  constructor(
    readonly folder: string,
    readonly size: number,
    readonly kind: Kind,
  ) {
    const isDataSet = kind === "data set";
    const inputs = isDataSet ? "transfer_input_files = salt\ndatasets = tables" : "transfer_input_files = table, salt";
    const lines = ["executable = run.sh", "arguments = $(Process)", inputs, "output = out.$(Process)"];
    mkdirSync(join(folder, "tables"), { recursive: true });
    for (const [name, text] of Object.entries({
      "run.sh": script(isDataSet ? "tables/table" : "table", kind === "corrected"),
      table: TABLE,
      salt: this.salt,
      "tables/table": TABLE,
      // So that each batch has a version of its own, which the agents must fetch.
      "tables/salt": this.salt,
      "job.sub": [...lines, "request_disk = 1MB", `queue ${size}`].join("\n"),
    }))
      writeFileSync(join(folder, name), text);
  }

  /** It is 0 for a batch that needs no correction. */
  get resultsBeforeCorrection(): number {
    return this.kind === "corrected" ? Math.ceil(this.size / 2) : 0;
  }

  correct(): void {
    writeFileSync(join(this.folder, "run.sh"), script("table", false));
  }

  get resultsFetched(): number {
    return readdirSync(this.folder).filter((name) => name.startsWith("result.")).length;
  }

  isRight(index: number): boolean {
    const said = this.textOf(`out.${index}`);
    const expected = said + TABLE + this.salt + (index % 5 === 0 ? TABLE.repeat(4) : "");
    return new RegExp(`^${index} [\\da-f-]{36}\n$`).test(said) && this.textOf(`result.${index}`) === expected;
  }

  private textOf(name: string): string {
    return existsSync(join(this.folder, name)) ? readFileSync(join(this.folder, name), "utf8") : "";
  }
}
