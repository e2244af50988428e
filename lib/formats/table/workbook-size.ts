import { formatBytes, formatCount, LIMITS, Refusal } from "@/lib/model";

/** XML takes about this many times the room of the same cells in CSV. */
const MOST_BYTES = 8 * LIMITS.descriptionBytes;
/** Beyond this, the commas alone would make too large a table. */
const MOST_CELLS = LIMITS.descriptionBytes;
/** Of a sheet in Excel. */
const MOST_ROWS = 1_048_576;

const columnNumber = (letters: string): number =>
  [...letters].reduce((number, letter) => 26 * number + letter.charCodeAt(0) - 64, 0);

/** A small workbook can unpack to any size, and its reader fills in every cell up to the farthest. */
export async function checkWorkbookSize(file: Blob, name: string): Promise<void> {
  const { strFromU8, unzipSync } = await import("fflate");
  const tooLarge = (cause: string): Refusal =>
    new Refusal("too-large", `${name}: ${cause}. Copy the cells that you want, and paste them here.`);
  let bytes = 0;
  const parts = unzipSync(new Uint8Array(await file.arrayBuffer()), {
    filter({ name: path, originalSize }) {
      if (!/\.xml(\.rels)?$/.test(path)) return false;
      if ((bytes += originalSize) > MOST_BYTES) throw tooLarge(`It unpacks to over ${formatBytes(MOST_BYTES)}`);
      return true;
    },
  });
  for (const part of Object.values(parts)) {
    let [rows, columns] = [1, 1];
    for (const [, place = ""] of strFromU8(part).matchAll(
      /[<:](?:c|row)\s(?:[^<>]{0,500}?\s)?r\s*=\s*["']([^"'<]*)/g,
    )) {
      const [, letters = "", digits = NaN] = /^([A-Z]{0,3})(\d+)$/.exec(place) ?? [];
      [rows, columns] = [Math.max(rows, Number(digits)), Math.max(columns, columnNumber(letters))];
    }
    if (Number.isNaN(rows) || rows > MOST_ROWS) throw new Error("A cell lies outside the sheet.");
    if (rows * columns > MOST_CELLS)
      throw tooLarge(`Its cells reach over ${formatCount(rows)} rows and ${formatCount(columns)} columns`);
  }
}
