import type { Instant } from "@/lib/model";

/** What a clock on the wall shows, as the milliseconds since 1970 that it would be in UTC. Every day has 24 hours. */
export type WallTime = number;

/** How many milliseconds a place's clocks are ahead of UTC. */
export type Offsets = (instant: Instant) => number;
export type Zone = (wall: WallTime) => Instant;

export const MINUTE = 60_000;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

export const UTC: Zone = (wall) => wall;
export const midnightOf = (wall: WallTime): WallTime => Math.floor(wall / DAY) * DAY;
export const weekdayOf = (wall: WallTime): number => new Date(wall).getUTCDay();

/** Undefined for a day that no calendar has, such as 30 February. */
export function dateOf(year: number, month: number, day: number): WallTime | undefined {
  const date = new Date(Date.UTC(year, month - 1, day));
  return date.getUTCMonth() === month - 1 && date.getUTCDate() === day ? date.getTime() : undefined;
}

/** As in RFC 5545, a time that comes twice is the first of them, and a skipped one has the offset from before. */
export function zoneOf(offsetAt: Offsets): Zone {
  // Asking Intl is slow, and on most days the answer is the same all day.
  const known = new Map<Instant, number>();
  const offsetOn = (midnight: Instant): number => {
    const offset = known.get(midnight) ?? offsetAt(midnight);
    known.set(midnight, offset);
    return offset;
  };
  return (wall) => {
    const [before, after] = [offsetOn(midnightOf(wall) - DAY), offsetOn(midnightOf(wall) + 2 * DAY)];
    const hasChanged = before !== after && offsetAt(wall - before) !== before && offsetAt(wall - after) === after;
    return wall - (hasChanged ? after : before);
  };
}

/** `+01:00`, `-0530` or `+01`, in milliseconds. */
export function offsetIn(text: string): number | undefined {
  const [, sign, hours, minutes = 0, seconds = 0] = /^([-+])(\d\d)(?::?(\d\d))?(?::?(\d\d))?$/.exec(text) ?? [];
  if (!sign) return undefined;
  return (sign === "-" ? -1 : 1) * (Number(hours) * HOUR + Number(minutes) * MINUTE + Number(seconds) * 1000);
}

export function zoneNamed(timeZone: string): Zone {
  const format = new Intl.DateTimeFormat("en-US", { timeZone, timeZoneName: "longOffset" });
  return zoneOf((instant) => offsetIn(format.format(instant).split("GMT")[1] ?? "") ?? 0);
}
