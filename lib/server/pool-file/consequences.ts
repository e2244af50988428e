// What a change would do beyond what its own lines show.

import * as engine from "@/lib/engine";
import { countOf, type Instant, schedulerOf, type Sharing, someOf } from "@/lib/model";
import type { Services } from "../services";
import type { Difference } from "./differences";
import type { Settings } from "./settings";

export interface Consequence {
  text: string;
  /** Whether applying the earlier file again would not undo it. */
  isLoss: boolean;
}

interface Context extends Pick<Services, "loop" | "store"> {
  before: Settings;
  wanted: Settings;
  now: Instant;
}

const DAY_MS = 24 * 3_600_000;

const effect = (text: string): Consequence => ({ text, isLoss: false });
const loss = (text: string): Consequence => ({ text, isLoss: true });

export async function consequencesOf({ action, kind, name }: Difference, context: Context): Promise<Consequence[]> {
  if (name === null) return ofRules(context);
  if (action === "add") return [];
  if (kind === "room") return [...ofRoom(name, context)];
  if (kind === "site") return [...ofSite(name, context)];
  return kind === "group" && action === "remove" ? ofRemovedGroup(name, context) : [];
}

async function ofRules({ before, wanted, store, now }: Context): Promise<Consequence[]> {
  const shortened = (rule: "historyDays" | "uploadDays"): Instant | undefined => {
    const days = wanted.rules[rule] ?? Infinity;
    return days < (before.rules[rule] ?? Infinity) ? now - days * DAY_MS : undefined;
  };
  const batchesBefore = shortened("historyDays");
  const uploadsBefore = shortened("uploadDays");
  const batches = batchesBefore === undefined ? 0 : await store.countFinishedBefore(batchesBefore);
  const uploads = uploadsBefore === undefined ? 0 : await store.countUploadsBefore(uploadsBefore);
  const lifted = before.rules.limits.filter(({ name }) => !wanted.rules.limits.some((limit) => limit.name === name));
  return [
    batches > 0 &&
      loss(
        `Within the hour, up to ${countOf(batches, "finished batch", "finished batches")} will be deleted for good, with the results.`,
      ),
    uploads > 0 &&
      loss(`Within the hour, up to ${countOf(uploads, "upload")} will be deleted for good, unless in use.`),
    ...lifted.map(({ name }) => effect(`Any number of jobs that need ${name} can then run at once.`)),
  ].filter((each) => each !== false);
}

function* ofRoom(name: string, { loop: { pool }, before, wanted, now }: Context): Generator<Consequence> {
  const room = wanted.rooms.get(name);
  if (engine.roomNamed(pool, name).timetable.feed?.url && !room?.timetable.feed)
    yield loss(`The address of the timetable feed of ${name} is deleted, and no file holds it.`);
  const isClosing = (settings = room): boolean => settings?.timetable.closures.some(({ from }) => from <= now) ?? false;
  if (room && isClosing() && !isClosing(before.rooms.get(name)))
    yield effect("The room closes now, so its running jobs go back to the queue.");
  if (room) return;
  const tokens = [...pool.enrolments.values()].filter(
    (each) => each.room === name && engine.isUsableEnrolment(each, now),
  );
  if (tokens.length > 0) yield effect(`No PC can then join with its ${countOf(tokens.length, "enrolment token")}.`);
}

function* ofSite(name: string, { loop: { pool }, wanted }: Context): Generator<Consequence> {
  const site = engine.siteNamed(pool, name);
  const settings = wanted.sites.get(name);
  const isSameScheduler = settings && schedulerOf(settings) === schedulerOf(site.record.settings);
  if (!isSameScheduler && Object.values(site.record.secrets).some(Boolean))
    yield loss(
      `The key, certificate or token of ${name} is deleted${settings ? ", because it was given for another address" : ", and no file holds it"}.`,
    );
  if (settings ? settings.isEnabled || !site.record.settings.isEnabled : false) return;
  if (site.pilots.size > 0) yield effect(`It has ${countOf(site.pilots.size, "pilot")}, which will take no more jobs.`);
  const bound = engine.batchesBoundTo(pool, site).map(String);
  if (bound.length > 0) yield effect(`These batches name it in run_at, and will wait for it: ${someOf(bound)}.`);
}

async function ofRemovedGroup(name: string, { loop: { pool }, store, before }: Context): Promise<Consequence[]> {
  const members = [...before.shares].flatMap(([user, { group }]) => (group === name ? user : []));
  const countIn = (all: Iterable<{ sharing: Sharing }>): number =>
    [...all].filter(({ sharing }) => sharing.groups.includes(name)).length;
  const shared = [
    [countIn(await store.listApplications()), "application", "applications"],
    [countIn(await store.listDataSets()), "data set", "data sets"],
    [countIn([...pool.software.values()].flatMap(({ names }) => names)), "set of software", "sets of software"],
    [await store.countSharedWithGroup(name), "batch", "batches"],
  ] as const;
  const things = shared.flatMap(([count, one, many]) => (count > 0 ? countOf(count, one, many) : []));
  return [
    ...(members.length > 0 ? [effect(`These users leave it: ${someOf(members)}.`)] : []),
    ...(things.length > 0 ? [effect(`Its members lose what is shared with it: ${things.join(", ")}.`)] : []),
  ];
}
