import { open } from "node:fs/promises";
import { buffer, json } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { promisify } from "node:util";
import { gunzip } from "node:zlib";
import { extract, type ExtractEvents } from "tar-stream";
import { messageOf } from "@/lib/model";
import { Checksum, END, ending, fileName, FORMAT, MANIFEST, type Manifest, manifest, ROWS_NAME } from "./format";

type Entry = ExtractEvents["entry"][1];

export interface Contents {
  rows(table: string, lines: string): Promise<unknown> | void;
  file(bytes: AsyncIterable<Uint8Array>): Promise<unknown>;
}

export interface Backup {
  manifest: Manifest;
  /** Fails unless the backup is whole, which is known only at its end. Gives the hashes of files that the pool had lost. */
  read(into: Contents): Promise<string[]>;
}

export async function withBackup<Result>(path: string, use: (backup: Backup) => Promise<Result>): Promise<Result> {
  const file = await open(path).catch((error: NodeJS.ErrnoException) => {
    throw error.code === "ENOENT" ? new Error(`There is no file ${path}.`) : error;
  });
  const archive = extract();
  pipeline(file.createReadStream({ highWaterMark: 1024 ** 2 }), archive).catch(() => {}); // The reader hears of it.
  try {
    const reader = new Reader(path, archive[Symbol.asyncIterator]());
    return await use({ manifest: await reader.manifest(), read: (into) => reader.read(into) });
  } finally {
    archive.destroy();
  }
}

/** Reads it all, and keeps nothing. */
export const verifyBackup = (path: string): Promise<string[]> =>
  withBackup(path, (backup) =>
    backup.read({
      rows: () => {},
      async file(bytes) {
        const chunks = bytes[Symbol.asyncIterator]();
        while (!(await chunks.next()).done);
      },
    }),
  );

class Reader {
  private readonly checksum = new Checksum();
  private tables: string[] = [];

  constructor(
    private readonly path: string,
    private readonly entries: AsyncIterator<Entry>,
  ) {}

  async manifest(): Promise<Manifest> {
    const first = await this.next().catch(() => undefined);
    if (first?.header.name !== MANIFEST)
      throw new Error(`${this.path} is not a backup of Gleaner's, or is damaged or compressed.`);
    const found = (await json(this.bytesOf(first)).catch(this.damaged)) as Partial<Manifest> | null;
    if ((found?.format ?? 0) > FORMAT)
      throw new Error(`The backup was written by a newer Gleaner (it has format ${found?.format}). Upgrade this one.`);
    const read = manifest.safeParse(found).data ?? this.damaged(`${MANIFEST} is faulty`);
    this.tables = read.tables;
    return read;
  }

  async read(into: Contents): Promise<string[]> {
    for (;;) {
      const entry = await this.next();
      const { name } = entry.header;
      const table = ROWS_NAME.exec(name)?.[1];
      if (name === END) return this.end(entry);
      if (name.startsWith(fileName(""))) await into.file(this.bytesOf(entry));
      else if (table && this.tables.includes(table)) await into.rows(table, await this.linesOf(entry));
      else this.damaged(`it has a stray entry, ${name}`);
    }
  }

  private async end(entry: Entry): Promise<string[]> {
    const actual = this.checksum.value;
    const stated = ending.safeParse(await json(this.bytesOf(entry)).catch(this.damaged)).data;
    return stated?.checksum === actual ? stated.lost : this.damaged("it does not match its checksum");
  }

  private async linesOf(entry: Entry): Promise<string> {
    return (await promisify(gunzip)(await buffer(this.bytesOf(entry))).catch(this.damaged)).toString();
  }

  private async next(): Promise<Entry> {
    const next = await this.entries.next().catch(this.damaged);
    return next.done ? this.damaged("its end is missing") : next.value;
  }

  private async *bytesOf(entry: Entry): AsyncGenerator<Uint8Array> {
    try {
      yield* this.checksum.passing(entry.header.name, entry as AsyncIterable<Uint8Array>);
    } catch (error) {
      this.damaged(error);
    }
  }

  private readonly damaged = (cause: unknown): never => {
    if (cause instanceof Damaged) throw cause;
    throw new Damaged(`${this.path} is damaged or cut short: ${messageOf(cause)}`);
  };
}

class Damaged extends Error {}
