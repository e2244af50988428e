import type { Timetable } from "@/lib/model";
import { roomNamed } from "../machines";
import { Pool } from "../pool";

/** What is left out stays as it is. */
export function onSetTimetable(
  pool: Pool,
  { name, ...change }: { name: string } & Partial<Omit<Timetable, "closures">>,
): Timetable {
  const room = roomNamed(pool, name);
  const given = Object.entries<unknown>(change).filter(([, value]) => value !== undefined);
  room.timetable = { ...room.timetable, ...Object.fromEntries(given) };
  pool.journal.rows.rooms.add(room);
  pool.knowledge.forgetOutlooks();
  return room.timetable;
}
