import { randomBytes } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { CondaChannel } from "../conda-channel";

/**
 * The jobs of a plain batch are sent ahead and share sandboxes. Those of the second kind read their table from a data set,
 * which each agent keeps as a tree. In the third, every other job fails until the user has corrected the script. In the
 * fourth, the table is spread over the files of a conda package, so a job's result is right only if it has seen them all.
 */
export const KINDS_OF_WORK = ["plain", "data set", "corrected", "software"] as const;
type Kind = (typeof KINDS_OF_WORK)[number];

const MISTAKE_CODE = 3;
export const MISTAKE = `Exited with code ${MISTAKE_CODE}`;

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
const ROWS = Array.from({ length: 500 }, (_, row) => `${row * row}\n`);
const TABLE = ROWS.join("");

/** Where the script finds the table, and the settings that bring it there. */
function sourceOf(kind: Kind, packageName: string): { table: string; settings: string } {
  const withSalt = (setting: string): string => `transfer_input_files = salt\n${setting}`;
  if (kind === "data set") return { table: "tables/table", settings: withSalt("datasets = tables") };
  if (kind === "software")
    return { table: `$CONDA_PREFIX/share/${packageName}/*`, settings: withSalt("software = environment.yml") };
  return { table: "table", settings: "transfer_input_files = table, salt" };
}

const fileForEachRow = (packageName: string): Record<string, string> =>
  Object.fromEntries(ROWS.map((row, at) => [`share/${packageName}/${String(at).padStart(3, "0")}`, row]));

/** One batch in the user's folder, and what its jobs must leave there. */
export class Work {
  private readonly salt = `${randomBytes(16).toString("hex")}\n`;

  constructor(
    readonly folder: string,
    readonly size: number,
    readonly kind: Kind,
    channel: CondaChannel,
  ) {
    // So that each batch has software of its own, which must be built, and which no other batch's can stand in for.
    const name = `table_${this.salt.slice(0, 8)}`;
    const { table, settings } = sourceOf(kind, name);
    const lines = ["executable = run.sh", "arguments = $(Process)", settings, "output = out.$(Process)"];
    if (kind === "software") channel.add(name, "1.0", fileForEachRow(name));
    mkdirSync(join(folder, "tables"), { recursive: true });
    for (const [path, text] of Object.entries({
      "run.sh": script(table, kind === "corrected"),
      table: TABLE,
      "environment.yml": `dependencies: [${name}]\n`,
      salt: this.salt,
      "tables/table": TABLE,
      // So that each batch has a version of its own, which the agents must fetch.
      "tables/salt": this.salt,
      "job.sub": [...lines, "request_disk = 1MB", `queue ${size}`].join("\n"),
    }))
      writeFileSync(join(folder, path), text);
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
