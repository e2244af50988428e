// Days and hours of the week, as admins type them.

import { WEEKDAYS } from "@/lib/classad";
import { invalid } from "../errors/refusal";
import type { Period } from "../rooms/policy";
import { timeOfDay } from "./clock";
import { daysIn } from "./weekdays";

export function hoursIn(text: string): [number, number] {
  const [, ...parts] = /^(\d\d?)(?:[:.]([0-5]\d))? *(?:[-–]|to) *(\d\d?)(?:[:.]([0-5]\d))?$/.exec(text.trim()) ?? [];
  const minutesAt = (position: number): number => Number(parts[position]) * 60 + Number(parts[position + 1] ?? 0);
  if (!(minutesAt(0) <= 1_440 && minutesAt(2) <= 1_440)) throw invalid("Expected hours such as 08:30-18:00.");
  const from = minutesAt(0);
  const to = minutesAt(2);
  // 22-2 and 08:00-02:00 run through the night, but 9-5 more likely lacks its "pm".
  if (to < from && from < 13 * 60 && !parts[2]?.startsWith("0"))
    throw invalid("The end is before the start. Use the 24-hour clock, as in 09:00-17:00 or 08:00-02:00.");
  return [from, to];
}

export function daysOfWeekIn(text: string): number[] {
  const chosen = daysIn(text);
  if (!chosen) throw invalid("Expected days such as mon-fri or mon,wed,sat.");
  return chosen;
}

/** Such as `mon-fri 08:00-21:00; sat 10:00-16:00`. Hours may run past midnight. */
export function periodsIn(text: string): Period[] {
  return text
    .split(";")
    .filter((part) => part.trim())
    .flatMap((part) => {
      const [, which, when] = /^\s*([a-z ,–-]+?)\s+(\d.*)$/i.exec(part) ?? [];
      if (!which || !when) throw invalid('Expected days and hours, such as "mon-fri 08:00-21:00; sat 10:00-16:00".');
      const [from, to] = hoursIn(when);
      if (from === to) throw invalid("The end is the same as the start. A whole day is 00:00-24:00.");
      const parts = daysOfWeekIn(which).flatMap((day) =>
        from < to
          ? [{ day, from, to }]
          : [
              { day, from, to: 1_440 },
              { day: (day + 1) % 7, from: 0, to },
            ],
      );
      return parts.filter((each) => each.from < each.to);
    });
}

export const periodsText = (all: Period[]): string =>
  all
    .map(({ day, from, to }) => `${WEEKDAYS[day]?.slice(0, 3).toLowerCase()} ${timeOfDay(from)}-${timeOfDay(to)}`)
    .join("; ");

export function minuteOfDayIn(text: string): number {
  const [, hour, minute = "0"] = /^([01]?\d|2[0-3])(?:[:.]([0-5]\d))?$/.exec(text.trim()) ?? [];
  if (hour === undefined) throw invalid("Expected a time such as 04:00.");
  return Number(hour) * 60 + Number(minute);
}
