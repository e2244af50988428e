import { invalid, quoted } from "@/lib/model";
import { isMissingValue, looksNumeric } from "./numbers";

export interface Line {
  /** As a spreadsheet counts them, from 1. */
  number: number;
  cells: string[];
}

export const LINES_TO_JUDGE_BY = 50;

export const filledIn = ({ cells }: Line): number => cells.filter(Boolean).length;
export const textOfLine = ({ cells }: Line): string => cells.filter(Boolean).join(", ");

/** Whether the line has words in every column that has only numbers below it. */
function standsOverNumbers({ cells }: Line, below: Line[]): boolean {
  const numeric = cells.filter(
    (_, column) => below.length > 1 && below.every((line) => looksNumeric(line.cells[column] ?? "")),
  );
  return numeric.length > 0 && numeric.every((cell) => !looksNumeric(cell) && !isMissingValue(cell));
}

/** Only what is plainly a title is skipped: it is narrower than the table, or a blank row parts it from the headings. */
export function headingIn(lines: Line[]): number {
  const top = lines.slice(0, LINES_TO_JUDGE_BY);
  const width = Math.max(...top.map(filledIn));
  const first = Math.max(
    top.findIndex(
      (line) => !/^#\s/.test(line.cells[0] ?? "") && filledIn(line) > Math.min(Math.max(width / 2, 1), width - 1),
    ),
    0,
  );
  const isHeading = (line: Line, position: number): boolean => {
    const above = top[position - 1];
    if (!above || position <= first || position > first + 3 || !standsOverNumbers(line, top.slice(position + 1)))
      return false;
    return line.number > above.number + 1 || filledIn(above) < filledIn(line);
  };
  return Math.max(top.findIndex(isHeading), first);
}

const AS_TYPED = 'If the table is right as it is, choose "Leave cells as typed".';

/** Refuses headings that may be a job, and a first job that may be the headings. */
export function checkHeading(heading: Line, body: Line[], title: Line | undefined): void {
  const [first, ...rest] = body.slice(0, LINES_TO_JUDGE_BY);
  if (!first) return;
  if (heading.cells.some((cell, column) => looksNumeric(cell) && looksNumeric(first.cells[column] ?? "")))
    throw invalid(
      `Row ${heading.number} holds numbers, where the headings should be. Add a row that names the columns. ${AS_TYPED}`,
    );
  if (standsOverNumbers(first, rest))
    throw invalid(
      `Row ${heading.number} (${quoted(textOfLine(heading))}) and row ${first.number} (${quoted(textOfLine(first))}) could both be the headings. Remove one. ${AS_TYPED}`,
    );
  const isAllText = !body.some(({ cells }) => cells.some(looksNumeric));
  if (isAllText && title?.cells.length === 1 && title.number + 1 === heading.number && !/\s/.test(textOfLine(title)))
    throw invalid(
      `Row ${title.number} could be a title, or the heading of values that have separators in them. Remove it, or put each value in quotes.`,
    );
  if (
    heading.cells.length === 1 &&
    [heading, first, ...rest].every(({ cells: [cell = ""] }) => / /.test(cell)) &&
    body.every(({ cells: [cell = ""] }) => /\d$/.test(cell))
  )
    throw invalid(`The columns seem to be separated by spaces. Separate them by commas or tabs. ${AS_TYPED}`);
}
