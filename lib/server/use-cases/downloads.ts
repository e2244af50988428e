import { Readable } from "node:stream";
import Papa from "papaparse";
import type { StoredOutput } from "@/lib/store";
import type { Download } from "../facade";
import type { Call } from "./use-case";

/** Without this strategy Node counts chunks against a limit that is meant in bytes, and reads a gigabyte ahead. */
export const streamOf = (source: Readable): ReadableStream<Uint8Array> =>
  Readable.toWeb(source, { strategy: { highWaterMark: 4 } }) as ReadableStream<Uint8Array>;

export function bytesOfOutput({ blobs }: Call, { hash, content, role }: StoredOutput): ReadableStream<Uint8Array> {
  if (content !== undefined || role === "folder") return new Blob([Buffer.from(content ?? "", "base64")]).stream();
  return streamOf(blobs.read(hash));
}

/** A cell that a spreadsheet would run as a formula gets an apostrophe, and the mark tells Excel that it is UTF-8. */
export function csvDownload(
  name: string,
  headings: string[],
  pages: AsyncIterable<unknown[][]> | unknown[][][],
): Download {
  const textOf = (rows: unknown[][]): string => `${Papa.unparse(rows, { escapeFormulae: /^[=+\-@\t\r]/ })}\r\n`;
  async function* chunks(): AsyncGenerator<Buffer> {
    yield Buffer.from(`\ufeff${textOf([headings])}`);
    for await (const rows of pages) if (rows.length > 0) yield Buffer.from(textOf(rows));
  }
  return { name, body: streamOf(Readable.from(chunks())) };
}
