import * as engine from "@/lib/engine";
import { checkIsCurrent } from "@/lib/formats";
import { countOf, type Span, type Timetable, yieldsToOwners } from "@/lib/model";
import type { ReplyOf } from "@/lib/protocol";
import { classesIn, fetchTimetable, takenFrom } from "../machines/timetable-feeds";
import { checkEtag, etagOf } from "./etags";
import { timeText, type UseCase } from "./use-case";

/** What a feed brings every hour is nobody's edit. */
function etagOfTimetable({ feed, weekly, dated, openingHours, rebootMinute }: Timetable): string {
  return etagOf({ weekly, openingHours, rebootMinute, source: feed ? [feed.url, feed.location] : dated });
}

const present = (timetable: Timetable): ReplyOf<"getTimetable"> => ({
  weekly: timetable.weekly,
  openingHours: timetable.openingHours,
  rebootMinute: timetable.rebootMinute,
  feed: timetable.feed,
  etag: etagOfTimetable(timetable),
  dated: timetable.dated.map(({ from, to }) => ({ from: timeText(from), to: timeText(to) })),
});

export const getTimetable: UseCase<"getTimetable"> = ({ loop }, { room }) =>
  Promise.resolve(present(engine.roomNamed(loop.pool, room).timetable));

/** Next term's file, imported early, drops the rest of this term. */
function aboutDropped(before: Span[], after: Span[], now: number): string[] {
  const first = after.find(({ to }) => to > now)?.from ?? Infinity;
  const last = after.at(-1)?.to ?? -Infinity;
  const dropped = before.filter(({ from, to }) => to > now && (to <= first || from >= last)).length;
  if (dropped === 0) return [];
  return [
    `The room has lost ${countOf(dropped, "dated class", "dated classes")} outside this timetable's dates. If that is a mistake, import a file that covers both periods.`,
  ];
}

function aboutCleared(before: Span[], now: number): string[] {
  const dropped = before.filter(({ to }) => to > now).length;
  if (dropped === 0) return [];
  return [
    `The room has lost ${countOf(dropped, "dated class", "dated classes")} to come. To have them back, import the timetable again.`,
  ];
}

export const setTimetable: UseCase<"setTimetable"> = async (call, { room: name, source, etag, ...given }) => {
  const { loop, run } = call;
  const room = engine.roomNamed(loop.pool, name);
  const read =
    source &&
    (await classesIn(call, "url" in source ? await fetchTimetable(source.url) : source.text, room, source.location));
  const feed = source && "url" in source ? { ...source, fault: null } : null;
  const fromSource = source === undefined ? {} : { feed, ...(read ? takenFrom(read) : { dated: [] }) };
  const before = room.timetable.dated;
  const timetable = await run((pool, now) => {
    checkEtag(`the timetable of ${name}`, etag, etagOfTimetable(engine.roomNamed(pool, name).timetable));
    if (read) checkIsCurrent(read, engine.roomNamed(pool, name).timetable.dated, feed ? "feed" : "file", now);
    return engine.onSetTimetable(pool, { name, ...fromSource, ...given });
  });
  return {
    ...present(timetable),
    notices: [
      ...(source === null ? aboutCleared(before, Date.now()) : []),
      ...(read ? [...read.notices, ...aboutDropped(before, read.dated, Date.now())] : []),
      ...(read?.weekly.length === 0 && !given.weekly && timetable.weekly.length > 0
        ? ["It has no weekly classes, so those of the room stay as they were."]
        : []),
      ...(yieldsToOwners(room.policy) || !(read ?? given.weekly?.length)
        ? []
        : [`Jobs in a ${room.policy.preset} room do not make way for people, so its classes change nothing.`]),
    ],
  };
};

export const getOutlook: UseCase<"getOutlook"> = ({ loop }, { room, minutes }) => {
  const { hours, watchedHours } = engine.weekAhead(loop.pool, room, minutes * 60, Date.now());
  return Promise.resolve({ watchedHours, hours: hours.map((hour) => ({ ...hour, at: timeText(hour.at) })) });
};
