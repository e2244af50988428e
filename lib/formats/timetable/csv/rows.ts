import { formatCount, invalid, LIMITS, quoted, Refusal, someOf } from "@/lib/model";
import type { Line } from "../../table/heading";
import { splitTable } from "../../table/table";
import type { Bookings } from "../bookings";
import { chooseByLocation, type Place } from "../locations";
import type { Zone } from "../wall-time";
import { cellsOf, type Columns, headingsAmong } from "./columns";
import { orderOf } from "./dates";
import { bookRow, datesIn, type Row, startsInSmallHours } from "./row";

/** Books the classes of a table, and gives the notices. */
export function bookRows(text: string, bookings: Bookings, zone: Zone, place: Place): string[] {
  checkLength(text);
  const { lines } = splitTable(text);
  const { heading, columns } = headingsAmong(lines);
  const headings = cellsOf(heading, columns);
  const rows = lines
    // A report repeats its headings on each page.
    .filter(({ number, cells }) => number > heading.number && cells.some((cell, at) => cell !== heading.cells[at]))
    .map((line) => rowOf(line, heading, columns));
  const timed = rows.filter(hasTime);
  if (timed.length === 0) throw invalid("No row below the headings has a time. Add a row for each class.");
  const { kept, several, notices } = chooseByLocation(timed, place);
  if (several) throw invalid(`The timetable is of several rooms (${several}). Choose one as the location.`);
  const sheet = { order: orderOf(timed.flatMap(datesIn)), zone, durationHeading: headings.duration };
  const classes = kept.filter((row) => !isCancelled(row) && !isAllDay(row));
  for (const row of classes) bookRow(row, sheet, bookings);
  return [
    ...notices,
    ...about(rows, (row) => !hasTime(row), "Left out, for having no time"),
    ...about(kept, isCancelled, "Left out as cancelled"),
    ...about(kept, isAllDay, "Not counted as classes, for lasting all day"),
    ...about(classes, startsInSmallHours, 'Read as starting before 7 in the morning, for having no "pm"'),
    ...about(
      classes,
      (row) => row.cells.weeks !== "" && datesIn(row).length === 0,
      `${quoted(headings.weeks)} is not read. Give a "First date" and a "Last date", or these count every week`,
    ),
  ];
}

const hasTime = ({ cells }: Row): boolean => Boolean(cells.start || cells.end || cells.time);
const isCancelled = ({ cells }: Row): boolean => /^cancell?ed$/i.test(cells.status);
const isAllDay = ({ cells }: Row): boolean => /^(true|yes|y|1)$/i.test(cells.allDay);

function checkLength(text: string): void {
  const filledLine = /[^\s,;|][^\r\n]*/g;
  for (let rows = 1; filledLine.test(text); rows++)
    if (rows > LIMITS.variationsPerBatch)
      throw new Refusal(
        "too-large",
        `A timetable may have at most ${formatCount(LIMITS.variationsPerBatch)} rows. Export one room.`,
      );
}

function rowOf(line: Line, heading: Line, columns: Columns): Row {
  const stray = line.cells.slice(heading.cells.length).find(Boolean);
  if (stray)
    throw invalid(
      `${quoted(stray)} is beyond the last heading. Name its column, or put a value with a separator in it in quotes.`,
      `Row ${line.number}`,
    );
  const cells = cellsOf(line, columns);
  return { number: line.number, location: cells.room, cells };
}

function about(rows: Row[], applies: (row: Row) => boolean, notice: string): string[] {
  const numbers = rows.filter(applies).map(({ number }) => String(number));
  return numbers.length > 0 ? [`${notice}: ${numbers.length === 1 ? "row" : "rows"} ${someOf(numbers, 5)}.`] : [];
}
