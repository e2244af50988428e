// A backup is a tar file. docs/reference/settings.md describes it. Every later version must read what this one writes.

import { createHash, type Hash } from "node:crypto";
import * as z from "zod";

export const FORMAT = 1;
export const MANIFEST = "gleaner-backup.json";
export const END = "end.json";

export const rowsName = (table: string, piece: number): string => `tables/${table}/${piece}.jsonl.gz`;
export const ROWS_NAME = /^tables\/(\w+)\/\d+\.jsonl\.gz$/;
export const fileName = (hash: string): string => `files/${hash}`;

export const manifest = z.object({
  format: z.int(),
  gleaner: z.string(),
  takenAt: z.iso.datetime(),
  migrations: z.array(z.object({ name: z.string(), checksum: z.string() })),
  sequences: z.record(z.string(), z.int()),
  tables: z.array(z.string()),
});
export type Manifest = z.infer<typeof manifest>;

export const ending = z.object({
  checksum: z.string(),
  /** The hashes of files that the pool itself lacked, or had damaged. */
  lost: z.array(z.string()),
});

/** The SHA-256 of what `sha256sum` would print for the entries, in their order. */
export class Checksum {
  private readonly whole: Hash = createHash("sha256");
  /** Of the entry that has passed last. */
  latest = "";

  async *passing(name: string, bytes: AsyncIterable<Uint8Array> | Uint8Array[]): AsyncGenerator<Uint8Array> {
    const digest = createHash("sha256");
    for await (const chunk of bytes) {
      digest.update(chunk);
      yield chunk;
    }
    this.latest = digest.digest("hex");
    this.whole.update(`${this.latest}  ${name}\n`);
  }

  get value(): string {
    return this.whole.copy().digest("hex");
  }
}
