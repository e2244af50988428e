import Papa from "papaparse";
import { formatBytes, formatCount, invalid, LIMITS, quoted, Refusal, someOf } from "@/lib/model";
import { isNumeral, tooManyRows } from "../form/values";
import { placeholderFor } from "../form/words";
import { looksNumeric, type NumberStyle, withPlainNumbers } from "./numbers";

export interface ReadTable {
  /** The headings, as the names of placeholders. */
  columns: string[];
  rows: string[][];
  notices: string[];
}

export interface Line {
  /** As a spreadsheet counts them, from 1. */
  number: number;
  cells: string[];
}

const SEPARATORS = ["\t", ";", ",", "|"];
const LINES_TO_JUDGE_BY = 50;

/** A table with a row of headings, as a spreadsheet saves it or as it is pasted from one. */
export function readTable(typed: string, numbers: NumberStyle = "auto"): ReadTable {
  if (typed.length > LIMITS.descriptionBytes)
    throw new Refusal("too-large", `A table may be at most ${formatBytes(LIMITS.descriptionBytes)}.`);
  const text = typed.replace(/^\ufeff/, "").replace(/\r\n?/g, "\n");
  const separator = /^"?sep=(.)"?\n/i.exec(text)?.[1] ?? separatorIn(text);
  const all = linesIn(text.replace(/^"?sep=."?(?=\n)/i, ""), separator);
  const start = headingIn(all);
  const [heading, ...body] = withoutEmptyColumns(all.slice(start));
  if (!heading || body.length === 0)
    throw invalid("The table needs a row of headings, and a row for each job below it.");
  if (body.length > LIMITS.variationsPerBatch) throw tooManyRows();
  const columns = columnsOf(heading, body);
  checkBody(heading, body);
  const title = start > 0 ? [`The headings are in row ${heading.number}. What is above them is skipped.`] : [];
  return {
    columns,
    rows: withPlainNumbers(columns, body, separator, numbers),
    notices: [...title, ...doubtsAbout(columns, body)],
  };
}

function linesIn(text: string, delimiter: string, preview = 0): Line[] {
  const { data, errors } = Papa.parse<string[]>(text, { delimiter, newline: "\n", preview });
  const [fault] = errors;
  if (fault && preview === 0)
    throw invalid(`Row ${(fault.row ?? 0) + 1} has a quote that is not closed, or has text after it.`);
  return data
    .map((cells, position) => ({ number: position + 1, cells: cells.map((cell) => cell.trim()) }))
    .filter((line) => filledIn(line) > 0);
}

const filledIn = ({ cells }: Line): number => cells.filter(Boolean).length;

/** The one that gives most rows the same width. A comma comes after a semicolon, since it may be a decimal mark. */
function separatorIn(text: string): string {
  const agreement = (separator: string): number => {
    const lines = linesIn(text, separator, LINES_TO_JUDGE_BY);
    const width = lines.at(-1)?.cells.length ?? 0;
    const alike = lines.filter(({ cells }) => cells.length > 1 && (cells.length === width || !cells.every(isNumeral)));
    // Numbers with decimal commas under one heading look like two columns that have none.
    return alike.some(({ cells }) => !cells.every((cell) => /^[-+]?\d*$/.test(cell))) ? alike.length : 0;
  };
  const scores = SEPARATORS.map(agreement);
  return SEPARATORS[scores.indexOf(Math.max(...scores))] ?? ",";
}

/** Titles and notes fill fewer cells than the table does. In a single column, they come before a heading and its numbers. */
function headingIn(lines: Line[]): number {
  const top = lines.slice(0, LINES_TO_JUDGE_BY);
  const width = Math.max(...top.map(filledIn));
  const isText = ({ cells }: Line): boolean => !cells.some(looksNumeric);
  const isWide = (line: Line): boolean => filledIn(line) > 1 && filledIn(line) > width / 2;
  const first = Math.max(top.findIndex(isWide), 0);
  const data = top.findIndex((line, position) => position > first && !isText(line));
  // Rows of text alone, above rows that all have numbers, are headings of which the last counts.
  const isStacked =
    data > first + 1 && data <= first + 3 && top.length - data > data - first && !top.slice(data).some(isText);
  const isAbove = (line: Line): boolean => width === 1 || filledIn(line) < filledIn(top[data - 1] ?? line);
  return isStacked && top.slice(first, data - 1).every(isAbove) ? data - 1 : first;
}

function withoutEmptyColumns(lines: Line[]): Line[] {
  const used = new Set<number>();
  for (const { cells } of lines) cells.forEach((cell, column) => cell && used.add(column));
  if (used.size > LIMITS.keysPerDescription)
    throw new Refusal("too-large", `A table may have at most ${formatCount(LIMITS.keysPerDescription)} columns.`);
  const columns = [...used].sort((one, other) => one - other);
  return lines.map(({ number, cells }) => ({ number, cells: columns.map((column) => cells[column] ?? "") }));
}

function columnsOf({ number, cells }: Line, body: Line[]): string[] {
  if (cells.filter(Boolean).every(looksNumeric))
    throw invalid(`Row ${number} holds numbers, where the headings should be. Add a row that names the columns.`);
  // R and pandas write their rows' names in a first column that has no heading.
  const columns = cells.map((cell, column) => placeholderFor(cell) || (column === 0 ? "row" : ""));
  const nameless = columns.indexOf("");
  const stray = body.find((line) => line.cells[nameless]);
  if (nameless >= 0)
    throw invalid(
      `Row ${stray?.number ?? number} has a value in column ${nameless + 1}, which has no heading. Name the column, or put a value with a separator in it in quotes.`,
    );
  const twice = columns.find((name, column) => columns.indexOf(name) < column);
  if (twice) throw invalid(`Two columns are called ${twice}.`);
  return columns;
}

function checkBody(heading: Line, body: Line[]): void {
  const repeat = body.find(({ cells }) => cells.every((cell, column) => cell === heading.cells[column]));
  if (repeat) throw invalid(`Row ${repeat.number} repeats the headings. Remove it.`);
  const last = body.at(-1);
  const first = last?.cells.find(Boolean) ?? "";
  if (last && body.length > 1 && /^((grand )?totals?|sum):?$/i.test(first))
    throw invalid(`Row ${last.number} looks like a total, not a job. Remove it.`);
  const isNote =
    last &&
    filledIn(last) === 1 &&
    !looksNumeric(first) &&
    body.length > 2 &&
    body.slice(0, -1).every((line) => filledIn(line) > 1);
  if (isNote)
    throw invalid(
      `Row ${last.number} has only ${quoted(first)}, and looks like a note, not a job. Remove it, or fill it in.`,
    );
}

function* doubtsAbout(columns: string[], body: Line[]): Generator<string> {
  for (const [column, name] of columns.entries()) {
    const empty = body.filter(({ cells }) => !cells[column]).map(({ number }) => String(number));
    if (empty.length > 0)
      yield `Column ${name} is empty in ${empty.length === 1 ? "row" : "rows"} ${someOf(empty, 5)}, so {${name}} is empty there.`;
    const date = body
      .map(({ cells }) => cells[column] ?? "")
      .find((cell) => /^\d\d?([./-])(\d\d?|[a-z]{3,9})\1\d\d(\d\d)?\b/i.test(cell));
    if (date) yield `Column ${name} has dates such as ${date}. They are passed on as they are spelled.`;
  }
}
