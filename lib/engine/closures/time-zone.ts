import { fromAbsolute, toCalendarDateTime } from "@internationalized/date";
import type { Closure, Instant } from "@/lib/model";

/**
 * An admin gives a closure's dates on the room's clock, so they must read the same once the room's zone is corrected.
 * A closure that has begun keeps its start, so that the room does not open in between.
 */
export function closuresInZone(closures: Closure[], oldZone: string, newZone: string, now: Instant): Closure[] {
  const moved = (at: Instant): Instant => toCalendarDateTime(fromAbsolute(at, oldZone)).toDate(newZone).getTime();
  const kept: Closure[] = [];
  for (const closure of closures) {
    // An hour that the new zone's clocks skip must not make two of them overlap.
    const from = Math.max(closure.from <= now ? closure.from : moved(closure.from), kept.at(-1)?.to ?? -Infinity);
    const to = moved(closure.to);
    if (from < to) kept.push({ ...closure, from, to });
  }
  return kept;
}
