import { ClassAdSyntaxError, parseExpr, problemsIn } from "@/lib/classad";
import { invalid, isTimeZone, type Policy, POLICY_EXPRESSIONS, quoted, type RoomRecord } from "@/lib/model";
import { advertise } from "../machines";
import type { Pool } from "../pool";

/** What is left out stays as it is. An empty expression goes back to the preset's. */
export interface RoomChange extends Partial<Policy> {
  name: string;
  timeZone?: string;
}

/** Creates or changes a room, and pushes its policy to the agents in it. */
export function onSetRoom(pool: Pool, change: RoomChange & { usualTimeZone: string }): RoomRecord {
  const room = pool.rooms.get(change.name) ?? {
    name: change.name,
    policy: { preset: "dedicated" },
    timeZone: change.usualTimeZone,
  };
  // Choosing a preset drops the options and expressions that were set over the one before.
  const kept: Policy = change.preset ? { preset: change.preset } : room.policy;
  const policy: Policy = { preset: kept.preset, options: { ...kept.options, ...change.options } };
  for (const name of POLICY_EXPRESSIONS) policy[name] = checked(name, change[name] ?? kept[name]);
  const timeZone = change.timeZone ?? room.timeZone;
  if (!isTimeZone(timeZone)) throw invalid(`${quoted(timeZone)} is not a time zone. Use a name such as Europe/London.`);

  Object.assign(room, { policy, timeZone });
  pool.rooms.set(room.name, room);
  pool.journal.rows.rooms.add(room);
  for (const machine of pool.machines.values()) {
    if (machine.record.room !== room.name) continue;
    advertise(pool, machine);
    pool.tell(machine, { type: "room", room: { ...room } });
  }
  return { ...room };
}

function checked(name: string, text: string | undefined): string | undefined {
  if (!text?.trim()) return undefined;
  try {
    const [problem] = problemsIn(parseExpr(text));
    if (problem) throw invalid(problem, name);
    return text;
  } catch (error) {
    throw error instanceof ClassAdSyntaxError
      ? invalid(`${error.message}, at character ${error.offset + 1}`, name)
      : error;
  }
}
