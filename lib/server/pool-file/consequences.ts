// What a change would do beyond what its own lines show.

import * as engine from "@/lib/engine";
import { closureDates, type Instant, schedulerOf } from "@/lib/model";
import { dependentsOfGroup, lossesByRetention } from "../use-cases/dependents";
import type { Call } from "../use-cases/use-case";
import type { Difference } from "./differences";
import type { RoomSettings, Settings } from "./settings";

export interface Consequence {
  text: string;
  /** Whether applying the earlier file again would not undo it. */
  isLoss: boolean;
}

interface Context extends Call {
  before: Settings;
  wanted: Settings;
  now: Instant;
}

const effect = (text: string): Consequence => ({ text, isLoss: false });
const loss = (text: string): Consequence => ({ text, isLoss: true });

export async function consequencesOf({ action, kind, name }: Difference, context: Context): Promise<Consequence[]> {
  if (name === null) return ofRules(context);
  if (action === "add") return [];
  if (kind === "room") return [...ofRoom(name, context)];
  if (kind === "site") return [...ofSite(name, context)];
  return kind === "group" && action === "remove" ? (await dependentsOfGroup(context, name)).effects.map(effect) : [];
}

async function ofRules(context: Context): Promise<Consequence[]> {
  const { before, wanted, loop } = context;
  const lifted = before.rules.limits.filter(({ name }) => !wanted.rules.limits.some((limit) => limit.name === name));
  return [
    ...(await lossesByRetention(context, wanted.rules)).map((each) => loss(each.effect)),
    ...lifted.flatMap(({ name }) => engine.dependentsOfLicence(loop.pool, name).effects.map(effect)),
  ];
}

function* ofRoom(name: string, { loop: { pool }, before, wanted, now }: Context): Generator<Consequence> {
  const room = wanted.rooms.get(name);
  if (engine.roomNamed(pool, name).timetable.feed?.url && !room?.timetable.feed)
    yield loss(`The address of the timetable feed of ${name} is deleted, and no file holds it.`);
  const isClosed = (settings?: RoomSettings): boolean =>
    settings?.timetable.closures.some(({ from }) => from <= now) ?? false;
  if (isClosed(room) && !isClosed(before.rooms.get(name)))
    yield effect("The room closes now, so any running jobs go back to the queue.");
  if (room) yield* cancelledClosures(name, before.rooms.get(name) ?? room, room, now);
  else yield* engine.dependentsOfRoom(pool, name, now).effects.map(effect);
}

/** A closure is usually made in the portal, so a file that was exported earlier cancels it without anybody meaning to. */
function* cancelledClosures(name: string, old: RoomSettings, room: RoomSettings, now: Instant): Generator<Consequence> {
  for (const closure of old.timetable.closures) {
    const isKept = room.timetable.closures.some(
      ({ from, to }) => from < closure.to && to > Math.max(closure.from, now),
    );
    if (isKept) continue;
    const which = `The closure ${closureDates(closure, old.timeZone)}${closure.reason ? ` (${closure.reason})` : ""}`;
    yield effect(
      `${which} is not in the file, so it is cancelled, and jobs may run in ${name} ${closure.from <= now ? "from now on" : "then"}.`,
    );
  }
}

function* ofSite(name: string, { loop: { pool }, wanted }: Context): Generator<Consequence> {
  const { record } = engine.siteNamed(pool, name);
  const settings = wanted.sites.get(name);
  const isSameScheduler = settings && schedulerOf(settings) === schedulerOf(record.settings);
  const why = settings ? "because it was given for another address" : "and no file holds it";
  if (!isSameScheduler && Object.values(record.secrets).some(Boolean))
    yield loss(`The key, certificate or token of ${name} is deleted, ${why}.`);
  if (!settings) yield* engine.dependentsOfSite(pool, name).effects.map(effect);
}
