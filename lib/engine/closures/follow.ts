import { closedText, closureAt, type Instant } from "@/lib/model";
import { onSetClosures } from "../commands/set-closures";
import { machinesIn } from "../machines";
import type { Pool } from "../pool";
import { evictAll } from "../room-limits";

/** Clears the rooms that are closed, and drops the closures that are over. Machines' ads keep new jobs away by themselves. */
export function followClosures(pool: Pool, now: Instant): void {
  for (const { name, timeZone, timetable, isRemoved } of pool.rooms.values()) {
    const { closures } = timetable;
    if (isRemoved) continue;
    if (closures.some(({ to }) => to <= now)) onSetClosures(pool, { name, closures }, now);
    const closure = closureAt(closures, now);
    if (!closure) continue;
    const reason = `The room is ${closedText(closure, timeZone)}`;
    for (const machine of machinesIn(pool, name)) evictAll(pool, machine, reason);
  }
}
