import { closedText, closureAt, type Instant } from "@/lib/model";
import { roomOf } from "../machines";
import type { Pool } from "../pool";
import type { Machine } from "../state";

/** Such as "lab is closed until ...", for each closed room that has one of these machines. The first to open comes first. */
export function closedRoomsOf(pool: Pool, machines: Machine[], now: Instant): string[] {
  return [...new Set(machines.map((machine) => roomOf(pool, machine)))]
    .flatMap((room) => {
      const closure = closureAt(room.timetable.closures, now);
      return closure ? { room, closure } : [];
    })
    .sort((one, other) => one.closure.to - other.closure.to)
    .map(({ room, closure }) => `${room.name} is ${closedText(closure, room.timeZone)}`);
}
