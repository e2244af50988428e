import { randomBytes } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";

/**
 * Each run of a job draws a mark and puts it in both its outputs, so that a result which mixes two attempts shows. One
 * job in five has a result too large to travel in a message.
 */
const SCRIPT = `#!/bin/sh -e
read -r mark < /proc/sys/kernel/random/uuid
echo "$1 $mark"
{ echo "$1 $mark"; cat table salt; [ $(($1 % 5)) != 0 ] || cat table table table table; } > result.$1
`;

/** The same in every batch, so that it stays in the agents' caches. */
const TABLE = Array.from({ length: 500 }, (_, row) => `${row * row}\n`).join("");

/** One batch in the user's folder, and what its jobs must leave there. */
export class Work {
  private readonly salt = `${randomBytes(16).toString("hex")}\n`;

  constructor(
    readonly folder: string,
    readonly size: number,
  ) {
    const lines = ["executable = run.sh", "arguments = $(Process)", "transfer_input_files = table, salt"];
    const description = [...lines, "output = out.$(Process)", "request_disk = 1MB", `queue ${size}`].join("\n");
    mkdirSync(folder);
    for (const [name, text] of Object.entries({
      "run.sh": SCRIPT,
      table: TABLE,
      salt: this.salt,
      "job.sub": description,
    }))
      writeFileSync(join(folder, name), text);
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
