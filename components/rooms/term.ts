// One week of a room's term, on the room's own clock.

import {
  type CalendarDate,
  fromAbsolute,
  getDayOfWeek,
  parseDate,
  startOfWeek,
  toCalendarDate,
} from "@internationalized/date";
import { clockIn, type Instant, type Period, RangeSet, type Span } from "@/lib/model";

type Hours = Omit<Period, "day">;

export interface Term {
  timeZone: string;
  weekly: Period[];
  dated: Span[];
  closures: Span[];
}

export interface TermDay {
  date: CalendarDate;
  startsAt: Instant;
  classes: Hours[];
  closed: Hours[];
}

export const dateAt = (at: Instant, timeZone: string): CalendarDate => toCalendarDate(fromAbsolute(at, timeZone));
export const mondayOf = (date: CalendarDate): CalendarDate => startOfWeek(date, "en-GB");

/** The week of the date that was asked for. Otherwise the present one, or that of the next class if this has none left. */
export function weekShown({ timeZone, weekly, dated }: Term, asked: string | undefined, now: Instant): CalendarDate {
  if (asked && /^[12]\d{3}-\d\d-\d\d$/.test(asked) && new Date(asked).toJSON()?.startsWith(asked))
    return mondayOf(parseDate(asked));
  const next = weekly.length === 0 ? dated.find(({ to }) => to > now) : undefined;
  return mondayOf(dateAt(Math.max(next?.from ?? now, now), timeZone));
}

export function daysOfWeek({ timeZone, weekly, dated, closures }: Term, monday: CalendarDate): TermDay[] {
  return Array.from({ length: 7 }, (_, days) => {
    const date = monday.add({ days });
    const day = { from: date.toDate(timeZone).getTime(), to: date.add({ days: 1 }).toDate(timeZone).getTime() };
    const repeating = weekly.filter((period) => period.day === getDayOfWeek(date, "en-US"));
    const classes = merged([...repeating, ...hoursWithin(day, dated, timeZone)]);
    return { date, startsAt: day.from, classes, closed: merged(hoursWithin(day, closures, timeZone)) };
  });
}

/** By the clock, and not by the time since midnight, which differs on the days when the clocks change. */
function hoursWithin(day: Span, spans: Span[], timeZone: string): Hours[] {
  const minuteOf = (at: Instant): number =>
    at <= day.from ? 0 : at >= day.to ? 1_440 : clockIn(timeZone, at / 1000).minute;
  return spans
    .filter(({ from, to }) => from < day.to && to > day.from)
    .map(({ from, to }) => ({ from: minuteOf(from), to: minuteOf(to) }));
}

function merged(hours: Hours[]): Hours[] {
  const minutes = new RangeSet();
  for (const { from, to } of hours) if (from < to) minutes.add(from, to);
  return minutes.ranges();
}
