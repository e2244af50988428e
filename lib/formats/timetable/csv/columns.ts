import { invalid, quoted, type Refusal } from "@/lib/model";
import { filledIn, type Line, LINES_TO_JUDGE_BY, textOfLine } from "../../table/heading";

/**
 * Headings without their case, spaces, punctuation and brackets, the likeliest first. A column goes to the first role
 * that wants it, so "From" is a time unless there is a "Start" too.
 */
const HEADINGS = {
  day: "day days weekday weekdays dayofweek dayoftheweek dayname dow",
  date: "date dates",
  start:
    "starttime startdatetime begintime timefrom fromtime timestart start starts startsat begin begins from datetime",
  end: "endtime enddatetime finishtime timeto totime timeend end ends endsat finish finishes stop to until",
  time: "time times timeslot slot hours period",
  duration: "duration length durationminutes durationmins durationmin minutes mins durationhours durationhrs hours",
  firstDate: "firstdate startdate begindate fromdate datefrom firstday validfrom termstart first from start",
  lastDate: "lastdate enddate finishdate todate dateto untildate lastday validto validuntil termend last until to end",
  room: "room rooms roomname location locations locationname venue roomcode roomnumber roomno roomid classroom lab",
  status: "status",
  allDay: "allday alldayevent",
  weeks: "weeks week weekpattern weeknumbers",
};
const PREFIX = /^(scheduled|allocated|teaching|class(?!room)|event|session|activity|meeting|booking)/;

type Role = keyof typeof HEADINGS;
const ROLES = Object.keys(HEADINGS) as Role[];
/** A row's cells by what they are for. Those that it lacks are empty. */
export type Cells = Record<Role, string>;
export type Columns = Partial<Record<Role, number>>;

const keyOf = (heading: string): string =>
  heading
    .toLowerCase()
    .replace(/[([][^()[\]]*[)\]]|[^a-z\d]/g, "")
    .replace(PREFIX, "");

function columnsIn({ cells }: Line): Columns {
  const keys = cells.map(keyOf);
  const columns: Columns = {};
  for (const role of ROLES) {
    const name = HEADINGS[role].split(" ").find((key) => keys.includes(key));
    if (!name || (role === "time" && columns.start !== undefined)) continue;
    columns[role] = keys.indexOf(name);
    keys[keys.indexOf(name)] = "";
  }
  return columns;
}

const countOfRoles = (line: Line): number => Object.keys(columnsIn(line)).length;

function noHeadings(top: Line[]): Refusal {
  const wanted =
    'A timetable is an iCalendar file, or a table with headings such as "Day" (or "Date"), "Start" and "End".';
  const [likeliest] = top.toSorted(
    (one, other) => countOfRoles(other) - countOfRoles(one) || filledIn(other) - filledIn(one),
  );
  if (!likeliest) return invalid(`The file is empty. ${wanted}`);
  return invalid(
    `${quoted(textOfLine(likeliest))} has no headings for the start and end of a class. ${wanted}`,
    `Row ${likeliest.number}`,
  );
}

function hasTimes(line: Line): boolean {
  const { start, end, duration, time } = columnsIn(line);
  return start === undefined ? time !== undefined && countOfRoles(line) > 1 : (end ?? duration) !== undefined;
}

/** The row of headings, whatever is above it, and where in it each thing is. */
export function headingsAmong(lines: Line[]): { heading: Line; columns: Columns } {
  const top = lines.slice(0, LINES_TO_JUDGE_BY);
  const heading = top.find(hasTimes);
  if (!heading) throw noHeadings(top);
  const columns = columnsIn(heading);
  const keys = heading.cells.map(keyOf);
  const twice = Object.values(columns).find((column) => keys.lastIndexOf(keys[column] ?? "") > column);
  if (twice !== undefined)
    throw invalid(
      `Two columns are called ${quoted(heading.cells[twice] ?? "")}. Rename or remove one.`,
      `Row ${heading.number}`,
    );
  return { heading, columns };
}

export function cellsOf({ cells }: Line, columns: Columns): Cells {
  const byRole = {} as Cells;
  for (const role of ROLES) {
    const column = columns[role];
    byRole[role] = column === undefined ? "" : (cells[column] ?? "").replace(/\s+/g, " ");
  }
  return byRole;
}
