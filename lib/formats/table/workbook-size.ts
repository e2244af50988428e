import { formatBytes, formatCount, LIMITS, Refusal } from "@/lib/model";

/** XML takes about this many times the room of the same cells in CSV. */
const MOST_BYTES = 8 * LIMITS.descriptionBytes;
/** Beyond this, the commas alone would make too large a table. */
const MOST_CELLS = LIMITS.descriptionBytes;
/** Of a sheet in Excel. */
const MOST_ROWS = 1_048_576;
/**
 * The reader copies its list of rows after each chunk, which slows it to a crawl once the list is very long. No table
 * may be that long, but a sheet often has a few formatted rows at its very end.
 */
const [FAR_ROW, MOST_FAR_PLACES] = [1.25 * LIMITS.variationsPerBatch, 1_000];
const MOST_TAG_CHARACTERS = 32_768;

const columnNumber = (letters: string): number =>
  [...letters].reduce((number, letter) => 26 * number + letter.charCodeAt(0) - 64, 0);

/** A small workbook can unpack to any size, and its reader fills in every cell up to the farthest. */
export async function checkWorkbookSize(file: Blob, name: string): Promise<void> {
  const { strFromU8, unzipSync } = await import("fflate");
  const tooLarge = (cause: string): Refusal =>
    new Refusal("too-large", `${name}: ${cause}. Copy the cells that you want, and paste them here.`);
  let [bytes, cells] = [0, 0];
  const parts = unzipSync(new Uint8Array(await file.arrayBuffer()), {
    filter({ name: path, originalSize }) {
      // The reader unpacks even the parts that it has no use for.
      if ((bytes += originalSize) > MOST_BYTES) throw tooLarge(`It unpacks to over ${formatBytes(MOST_BYTES)}`);
      return path.endsWith(".xml");
    },
  });
  for (const [path, part] of Object.entries(parts)) {
    const xml = strFromU8(part);
    if (/worksheets\//i.test(path) && hasLongPiece(xml))
      throw tooLarge("A sheet has a cell or a setting that is too long");
    const { rows, columns, farPlaces } = reachOf(xml);
    if (farPlaces > MOST_FAR_PLACES)
      throw tooLarge(`It has values or formats in many rows after row ${formatCount(FAR_ROW)}`);
    if ((cells += rows * columns) > MOST_CELLS)
      throw tooLarge(`Its cells reach over ${formatCount(rows)} rows and ${formatCount(columns)} columns`);
  }
}

function reachOf(xml: string): { rows: number; columns: number; farPlaces: number } {
  let [rows, columns, farPlaces] = [0, 1, 0];
  for (const [, place = ""] of xml.matchAll(/[<:](?:c|row)\s(?:[^<>]{0,500}?\s)?r\s*=\s*["']([^"'<]*)/g)) {
    const [, letters = "", digits = NaN] = /^([A-Z]{0,3})(\d+)$/.exec(place) ?? [];
    [rows, columns] = [Math.max(rows, Number(digits)), Math.max(columns, columnNumber(letters))];
    if (Number(digits) > FAR_ROW) farPlaces++;
  }
  if (Number.isNaN(rows) || rows > MOST_ROWS) throw new Error("A cell lies outside the sheet.");
  return { rows, columns, farPlaces };
}

/**
 * The reader takes a sheet in chunks, which it halves whenever one takes 7 ms, and starts an unfinished piece again with
 * each. So it never gets past a piece that takes that long by itself, or that has no end.
 */
function hasLongPiece(xml: string): boolean {
  const piece =
    /[^<]+|<!--[^]*?-->|<!\[CDATA\[[^]*?\]\]>|<\?[^]*?\?>|<(?!!--|!\[CDATA\[|\?)[^"'>]*(?:(?:"[^"]*"|'[^']*')[^"'>]*)*>/y;
  for (let from = 0; from < xml.length; from = piece.lastIndex) {
    if (!piece.test(xml)) throw new Error("A tag is not closed.");
    if (piece.lastIndex - from > (xml[from] === "<" ? MOST_TAG_CHARACTERS : LIMITS.valueCharacters)) return true;
  }
  return false;
}
