// Runs as a job: `split PARTS HEADINGS ENDING TABLE` or `merge PARTS HEADINGS ENDING`. Rows are copied byte for byte, in
// Latin-1, so the table keeps its encoding, its separator and its numbers' spelling.

import { closeSync, createReadStream, openSync, writeFileSync } from "node:fs";
import { createInterface } from "node:readline";

const BOM = /^\xef\xbb\xbf/;
/** A field in quotes that is still open at the end of the line. A quote in the middle of a field opens nothing. */
const OPEN_FIELD = /^(?:(?:"(?:[^"]|"")*"(?!")|(?!"))[^,;\t]*[,;\t])*"(?:[^"]|"")*$/;

/** Blank rows are left out, and a line break inside quotes stays inside its row. */
async function* rowsOf(path: string): AsyncGenerator<string> {
  let [open, number]: [string | undefined, number] = [undefined, 0];
  for await (const read of createInterface({ input: createReadStream(path, "latin1"), crlfDelay: Infinity })) {
    const line = number++ === 0 ? read.replace(BOM, "") : read;
    if (line.includes("\0")) throw new Error(`${path} is not UTF-8 text. Save it as CSV UTF-8.`);
    const row: string = open === undefined ? line : `${open}\n${line}`;
    open = row.includes('"') && OPEN_FIELD.test(open === undefined ? line : `"${line}`) ? row : undefined;
    if (open === undefined && !/^[ \t,;]*$/.test(row) && !(number === 1 && /^sep=.$/.test(row))) yield row;
  }
  if (open !== undefined)
    throw new Error(`${path} has a quote that is never closed, in the row that starts ${open.slice(0, 40)}`);
}

/** Writes in large pieces, since a table may have a hundred million rows. */
class RowWriter {
  private readonly descriptor: number;
  private pending = "";

  constructor(path: string) {
    this.descriptor = openSync(path, "w");
  }

  write(row: string): void {
    this.pending += `${row}\n`;
    if (this.pending.length > 1_000_000) this.flush();
  }

  close(): void {
    this.flush();
    closeSync(this.descriptor);
  }

  private flush(): void {
    writeFileSync(this.descriptor, this.pending, "latin1");
    this.pending = "";
  }
}

const cellsIn = (row = ""): number => row.replace(/"[^"]*"/g, "x").split(/[,;\t]+(?=[^,;\t])/).length;

async function split(parts: number, headings: number, ending: string, table: string): Promise<void> {
  const top: string[] = [];
  let rows = -headings;
  for await (const row of rowsOf(table)) if (rows++ < 2) top.push(row);
  if (rows < parts) throw new Error(`${table} has only ${Math.max(rows, 0)} rows, which is fewer than ${parts} parts.`);
  if (
    headings > 0 &&
    cellsIn(top[headings - 1]) === 1 &&
    top.slice(headings).every((row) => cellsIn(row) > 1 && !/^[-\d,]+$/.test(row))
  )
    throw new Error(`${table} seems to have a title above its headings. Count it among the heading lines.`);
  let [writer, part, at]: [RowWriter | undefined, number, number] = [undefined, 0, -headings];
  for await (const row of rowsOf(table)) {
    if (at === Math.floor((part * rows) / parts)) {
      writer?.close();
      writer = new RowWriter(`part-${part++}${ending}`);
      for (const heading of top.slice(0, headings)) writer.write(heading);
    }
    if (at++ >= 0) writer?.write(row);
  }
  writer?.close();
  console.log(`Split ${rows} rows into ${parts} parts.`);
}

/** Results have a heading if the table has one and they all start with the same line. It is then kept once. */
async function merge(parts: number, headings: number, ending: string): Promise<void> {
  const paths = Array.from({ length: parts }, (_, part) => `result-${part}${ending}`);
  const firsts = new Set<string>();
  for (const path of paths) {
    for await (const row of rowsOf(path)) {
      firsts.add(row);
      break;
    }
  }
  const [heading] = headings > 0 && firsts.size === 1 ? firsts : [];
  const hasHeading = heading !== undefined && /[a-df-z]/i.test(heading);
  const writer = new RowWriter(`merged${ending}`);
  if (hasHeading) writer.write(heading);
  for (const path of paths) {
    let number = 0;
    for await (const row of rowsOf(path)) if (number++ > 0 || !hasHeading) writer.write(row);
  }
  writer.close();
  console.log(`Merged ${parts} results, ${hasHeading ? "under their one heading" : "which have no common heading"}.`);
}

const [action, parts, headings, ending = "", table = ""] = process.argv.slice(2);
(action === "split" ? split : merge)(Number(parts), Number(headings), ending, table).catch((error: Error) => {
  console.error(`Error: ${error.message}`);
  process.exitCode = 1;
});
