import { quoted, someOf } from "@/lib/model";
import { linesOf } from "../folder";
import { isBlankOrComment, type Line } from "./lines";

/** HTCondor's rule: fields end at a comma or at white space, and the last one takes the rest of the line. */
export function fieldsOf(line: string, count: number): string[] {
  const fields: string[] = [];
  let rest = line;
  while (fields.length < count - 1) {
    const separator = /[ \t]*,[ \t]*|[ \t]+/.exec(rest);
    if (!separator) break;
    fields.push(rest.slice(0, separator.index));
    rest = rest.slice(separator.index + separator[0].length);
  }
  return [...fields, rest];
}

/** The rows of a file of items. It may come from a spreadsheet, so what looks wrong gets a notice. */
export function rowsOfFile(path: string, text: string, columns: string[], notice: (text: string) => void): string[][] {
  const lines = linesOf(text)
    .map((line, number) => ({ text: line.trim(), at: `${path}:${number + 1}` }))
    // A spreadsheet saves an empty row as nothing but separators, and may name its separator in the first.
    .filter(
      (line, number) =>
        !isBlankOrComment(line.text) && !/^[,;\s]+$/.test(line.text) && !(number === 0 && /^sep=.$/.test(line.text)),
    );
  const hasEmptyLastColumn = /\.csv$/i.test(path) && lines.every((line) => /[,;]$/.test(line.text));
  const texts = lines.map((line) => (hasEmptyLastColumn ? line.text.replace(/[,;]$/, "") : line.text));
  const rows = hasSemicolons(texts, columns.length)
    ? texts.map((line) => line.split(";").map((field) => field.trim()))
    : texts.map((line) => fieldsOf(line, columns.length));
  for (const doubt of doubtsAbout(lines, rows, columns)) notice(doubt);
  return rows;
}

/** Only where HTCondor's rule makes no sense of the lines, since a last field may well hold a semicolon. */
function hasSemicolons(lines: string[], count: number): boolean {
  const isWhole = (fields: string[]): boolean => fields.length === count && !fields.slice(0, -1).join().includes(";");
  return (
    count > 1 &&
    lines.every((line) => line.split(";").length === count) &&
    !lines.every((line) => isWhole(fieldsOf(line, count)))
  );
}

function* doubtsAbout(lines: Line[], rows: string[][], columns: string[]): Generator<string> {
  const placesWhere = (test: (row: string[]) => boolean): string =>
    someOf(
      lines.filter((_, number) => test(rows[number] ?? [])).map(({ at }) => at),
      3,
    );
  const [first] = lines;
  if (first && rows[0]?.join().toLowerCase() === columns.join().toLowerCase())
    yield `${first.at}: ${quoted(first.text)} looks like a heading, but is a job; to skip it, write: from [1:] FILE`;
  if (columns.length === 1) return;

  const short = placesWhere((row) => row.length < columns.length || /^[,;]*$|[,;]$/.test(row.at(-1) ?? ""));
  if (short)
    yield `${short}: a value for ${columns.join(", ")} is missing; every line is a job, a title or a total too`;
  const withQuotes = placesWhere((row) => row.slice(0, -1).some((field) => field.startsWith('"')));
  if (withQuotes) yield `${withQuotes}: as in HTCondor, quotes are part of a value, and do not group words`;
  const withComma = placesWhere((row) => row.some((field) => /^-?\d+,\d+$/.test(field)));
  if (withComma) yield `${withComma}: a number has a comma in it, and is passed on as it is`;
}
