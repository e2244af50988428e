// What a pool's file holds. The types are the records' own, less what the pool keeps by itself, so a setting that is
// added to a record does not compile until the file carries it.

import type { Pool } from "@/lib/engine";
import {
  areEqual,
  type Feed,
  type GroupRule,
  type Instant,
  newShare,
  type Period,
  type PoolRules,
  type RoomRecord,
  type ShareRecord,
  type ShareTerms,
  type SiteSettings,
  type Timetable,
} from "@/lib/model";

export interface RoomSettings extends Omit<
  RoomRecord,
  "name" | "timetable" | "agentUpdate" | "formerNetworks" | "isRemoved"
> {
  /** A feed's address is a secret, and the dated classes that it brings are nobody's setting. */
  timetable: Omit<Timetable, "feed"> & { feed: Omit<Feed, "url" | "fault"> | null };
}

export type Rules = Omit<PoolRules, "groups">;

export interface Settings {
  rules: Rules;
  groups: Map<string, Omit<GroupRule, "name">>;
  /** Only those that differ from the usual. */
  shares: Map<string, ShareTerms>;
  rooms: Map<string, RoomSettings>;
  sites: Map<string, SiteSettings>;
}

export const SECTIONS = ["rules", "groups", "shares", "rooms", "sites"] as const satisfies (keyof Settings)[];

const termsOf = ({ factor, group, maxCores, maxOpenJobs, maxStorageMiB }: ShareRecord): ShareTerms => ({
  factor,
  group,
  maxCores,
  maxOpenJobs,
  maxStorageMiB,
});

export const USUAL_SHARE = termsOf(newShare(""));

const NATURAL = new Intl.Collator("en", { numeric: true });
const byKey = <Value>([one]: [string, Value], [other]: [string, Value]): number =>
  NATURAL.compare(one, other) || (one < other ? -1 : 1);

export const sortedMap = <Value>(entries: Iterable<[string, Value]>): Map<string, Value> =>
  new Map([...entries].sort(byKey));

/** From Monday on. */
const inWeekOrder = (periods: Period[]): Period[] =>
  periods.toSorted(
    (one, other) => ((one.day + 6) % 7) - ((other.day + 6) % 7) || one.from - other.from || one.to - other.to,
  );

function roomSettingsOf(room: RoomRecord, now: Instant): RoomSettings {
  const { name, agentUpdate, formerNetworks, isRemoved, policy, timetable, ...rest } = room;
  const { feed, weekly, dated, openingHours, closures } = timetable;
  const { schedule, days } = policy.options ?? {};
  const options = {
    ...policy.options,
    ...(schedule && { schedule: inWeekOrder(schedule) }),
    ...(days && { days: [1, 2, 3, 4, 5, 6, 0].filter((day) => days.includes(day)) }),
  };
  return {
    ...rest,
    policy: { ...policy, options },
    timetable: {
      ...timetable,
      weekly: inWeekOrder(weekly),
      dated: feed ? [] : dated,
      openingHours: openingHours && inWeekOrder(openingHours),
      feed: feed && { location: feed.location },
      closures: closures.filter(({ to }) => to > now),
    },
  };
}

/** Settings that mean the same are equal here, whatever the order in which they were made. */
export function settingsOf(pool: Pool, now: Instant): Settings {
  const { groups, limits, ...rules } = pool.rules;
  const shares = [...pool.matchmaker.shares.records.values()].filter((share) => !areEqual(termsOf(share), USUAL_SHARE));
  const rooms = [...pool.rooms.values()].filter(({ isRemoved }) => !isRemoved);
  const sites = [...pool.sites.values()].map(({ record }) => record).filter(({ isRemoved }) => !isRemoved);
  return {
    rules: { ...rules, limits: [...sortedMap(limits.map((limit) => [limit.name, limit])).values()] },
    groups: sortedMap(groups.map(({ name, ...rule }) => [name, rule])),
    shares: sortedMap(shares.map((share) => [share.user, termsOf(share)])),
    rooms: sortedMap(rooms.map((room) => [room.name, roomSettingsOf(room, now)])),
    sites: sortedMap(sites.map(({ name, settings }) => [name, settings])),
  };
}
