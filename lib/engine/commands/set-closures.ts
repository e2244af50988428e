import { type Closure, closureAt, closureDates, type Instant, invalid, MOST_CLOSURES, Refusal } from "@/lib/model";
import { pushPolicy, roomNamed } from "../machines";
import type { Pool } from "../pool";

/** Those that are not over, in order. Throws a refusal if they make no sense. */
export function checkedClosures(closures: Closure[], timeZone: string, now: Instant): Closure[] {
  const backwards = closures.find(({ from, to }) => to <= from);
  if (backwards)
    throw invalid(`A closure must end after it starts, and this one runs ${closureDates(backwards, timeZone)}.`);
  const coming = closures.filter(({ to }) => to > now).sort((one, other) => one.from - other.from);
  if (coming.length > MOST_CLOSURES) throw invalid(`A room can have at most ${MOST_CLOSURES} closures to come.`);
  for (const [position, closure] of coming.entries()) {
    const next = coming[position + 1];
    if (next && next.from < closure.to)
      throw new Refusal(
        "conflict",
        `The closure ${closureDates(closure, timeZone)} would overlap the one ${closureDates(next, timeZone)}. Cancel the old one first, or choose other times.`,
      );
  }
  return coming;
}

/** Replaces all of a room's closures. Those that are over are left out. */
export function onSetClosures(
  pool: Pool,
  { name, closures }: { name: string; closures: Closure[] },
  now: Instant,
): Closure[] {
  const room = roomNamed(pool, name);
  const coming = checkedClosures(closures, room.timeZone, now);
  if (room.timetable.closures.some(({ from }) => from <= now) && !closureAt(coming, now))
    pool.reopenedAt.set(name, now);
  room.timetable = { ...room.timetable, closures: coming };
  pool.journal.rows.rooms.add(room);
  pool.knowledge.forgetOutlooks();
  pushPolicy(pool, room);
  return room.timetable.closures;
}

/** It replaces a closure that starts at the same time. */
export function onCloseRoom(pool: Pool, { name, ...closure }: { name: string } & Closure, now: Instant): Closure[] {
  const { timetable, timeZone } = roomNamed(pool, name);
  if (closure.from < closure.to && closure.to <= now)
    throw invalid(`A closure ${closureDates(closure, timeZone)} would be over already. Check the year.`);
  const others = timetable.closures.filter(({ from }) => from !== closure.from);
  return onSetClosures(pool, { name, closures: [...others, closure] }, now);
}
