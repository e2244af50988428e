import { parseAbsolute, parseDate, parseDateTime } from "@internationalized/date";
import { type Instant, invalid, quoted } from "@/lib/model";

/**
 * When a closure starts or ends, from a date, a date and a time on the room's clock, or a time with its offset.
 * A date alone stands for the whole of that day, so a closure ends at the midnight after it.
 */
export function closureTimeIn(typed: string, edge: "from" | "to", timeZone: string): Instant {
  const text = typed
    .trim()
    .toUpperCase()
    .replace(/\s+/, "T")
    .replace(/T(\d):/, "T0$1:");
  try {
    if (/T.*[Z+-]/.test(text)) return parseAbsolute(text, timeZone).toDate().getTime();
    const wall = text.includes("T") ? parseDateTime(text) : parseDate(text).add({ days: edge === "to" ? 1 : 0 });
    return wall.toDate(timeZone).getTime();
  } catch {
    throw invalid(`${quoted(typed)} is not a date. Write it as 2027-01-11, or with a time as "2027-01-11 09:00".`);
  }
}
