import * as engine from "@/lib/engine";
import { closureTimeIn } from "@/lib/formats";
import {
  type Closure,
  closureAt,
  closureDates,
  countOf,
  type Instant,
  Refusal,
  type RoomRecord,
  someOf,
} from "@/lib/model";
import type { ReplyOf } from "@/lib/protocol";
import { timeText, type UseCase } from "./use-case";

export const presentClosure = ({ from, to, reason }: Closure): ReplyOf<"closeRoom">["closure"] => ({
  from: timeText(from),
  to: timeText(to),
  reason,
});

export const closeRoom: UseCase<"closeRoom"> = ({ run, audit }, { room: name, from, to, reason }) =>
  run((pool, now) => {
    const { timeZone } = engine.roomNamed(pool, name);
    const closure = {
      from: from === undefined ? now - (now % 60_000) : closureTimeIn(from, "from", timeZone),
      to: closureTimeIn(to, "to", timeZone),
      reason: reason?.trim() || null,
    };
    engine.onCloseRoom(pool, { name, ...closure }, now);
    audit.note({ dates: `${closureDates(closure, timeZone)} ${timeZone}` });
    const running = [...pool.attempts.values()].filter(({ machine }) => machine.record.room === name).length;
    const isClearing = closure.from <= now && running > 0;
    return {
      closure: presentClosure(closure),
      timeZone,
      notices: isClearing
        ? [`The room is closed from now, so ${countOf(running, "running job")} will go back to the queue.`]
        : [],
    };
  });

export const reopenRoom: UseCase<"reopenRoom"> = ({ run, audit }, { room: name, on }) =>
  run((pool, now) => {
    const room = engine.roomNamed(pool, name);
    const closure = chosenClosure(room, on, now);
    engine.onSetClosures(pool, { name, closures: room.timetable.closures.filter((each) => each !== closure) }, now);
    audit.note({ dates: `${closureDates(closure, room.timeZone)} ${room.timeZone}` });
    return { closure: presentClosure(closure), timeZone: room.timeZone };
  });

function chosenClosure(
  { name, timeZone, timetable: { closures } }: RoomRecord,
  on: string | undefined,
  now: Instant,
): Closure {
  const present = closureAt(closures, now);
  const fitting = on === undefined ? (present ? [present] : closures) : closuresOn(closures, on, timeZone);
  const [closure, another] = fitting;
  if (closure && !another) return closure;
  if (closures.length === 0) throw new Refusal("not-found", `${name} has no closure to cancel.`);
  const all = someOf(
    closures.map((each) => closureDates(each, timeZone)),
    5,
    "; ",
  );
  throw new Refusal(
    closure ? "conflict" : "not-found",
    `Give a day or a time that lies within just one of the closures of ${name}, which are: ${all}.`,
  );
}

function closuresOn(closures: Closure[], dayOrTime: string, timeZone: string): Closure[] {
  const first = closureTimeIn(dayOrTime, "from", timeZone);
  const end = Math.max(closureTimeIn(dayOrTime, "to", timeZone), first + 1);
  return closures.filter(({ from, to }) => from < end && first < to);
}
