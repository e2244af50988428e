// Not the library that timetables use, which is twice as slow for this and would add 30 KB to the agent.
import { tzOffset } from "@date-fns/tz";
import { WEEKDAYS } from "@/lib/classad";

export interface Clock {
  /** Minutes past midnight. */
  minute: number;
  /** 0 is Sunday. */
  day: number;
}

const latest = new Map<string, { epochMinute: number; clock: Clock }>();

/** Kept for the minute, because matching asks once for each machine. */
export function clockIn(timeZone: string, nowSeconds: number): Clock {
  const epochMinute = Math.floor(nowSeconds / 60);
  const known = latest.get(timeZone);
  if (known?.epochMinute === epochMinute) return known.clock;
  const wall = new Date((epochMinute + tzOffset(timeZone, new Date(epochMinute * 60_000))) * 60_000);
  const clock = { minute: wall.getUTCHours() * 60 + wall.getUTCMinutes(), day: wall.getUTCDay() };
  latest.set(timeZone, { epochMinute, clock });
  return clock;
}

export function isTimeZone(name: string): boolean {
  try {
    new Intl.DateTimeFormat("en-GB", { timeZone: name });
    return true;
  } catch {
    return false;
  }
}

/** Such as "Mon 09:00". */
export function clockText(timeZone: string, at: number): string {
  const { day, minute } = clockIn(timeZone, at / 1000);
  return `${WEEKDAYS[day]?.slice(0, 3)} ${timeOfDay(minute)}`;
}

export const timeOfDay = (minute: number): string =>
  [Math.floor(minute / 60), minute % 60].map((part) => String(part).padStart(2, "0")).join(":");

const MONTHS = ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"];

/** Such as "Mon 11 Jan 2027". */
export function dateText(timeZone: string, at: number): string {
  const wall = new Date(at + tzOffset(timeZone, new Date(at)) * 60_000);
  return `${WEEKDAYS[wall.getUTCDay()]?.slice(0, 3)} ${wall.getUTCDate()} ${MONTHS[wall.getUTCMonth()]} ${wall.getUTCFullYear()}`;
}

/** Such as "Mon 11 Jan 2027, 09:00". */
export const dateTimeText = (timeZone: string, at: number): string =>
  `${dateText(timeZone, at)}, ${timeOfDay(clockIn(timeZone, at / 1000).minute)}`;
