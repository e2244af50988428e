// The file's keys, in the order in which they are written. They are those of the API, but for times, which are in words.

import * as z from "zod";
import {
  daysOfWeekIn,
  type GroupRule,
  isRefusal,
  LIMITS,
  minuteOfDayIn,
  type ParallelTerms,
  periodsIn,
  type PolicyOptions,
  type EnergyTerms,
  type ShareTerms,
  type SharedFolders,
  type SiteSettings,
} from "@/lib/model";
import { siteName, siteSettings } from "@/lib/protocol/api/operations/sites";
import { groupName, rules, shareTerms } from "@/lib/protocol/api/schemas";
import * as common from "@/lib/protocol/common";
import type { RoomSettings, Rules } from "./settings";

export const FORMAT = 1;

/** A schema may lack an optional key of its type and still fit it. This does not let it. */
type EveryKeyOf<Type> = Record<keyof Type, z.ZodType>;

const worded = <Value>(read: (text: string) => Value): z.ZodPipe<z.ZodString, z.ZodTransform<Value, string>> =>
  common.text(500).transform((text, context) => {
    try {
      return read(text);
    } catch (error) {
      if (!isRefusal(error)) throw error;
      context.addIssue(error.message);
      return z.NEVER;
    }
  });

const periods = z
  .array(worded(periodsIn))
  .transform((lists) => lists.flat())
  .pipe(common.periods);
const minute = worded(minuteOfDayIn);
const minuteOrEnd = worded((text) => (text.trim() === "24:00" ? 1_440 : minuteOfDayIn(text)));

export const options = z
  .object({
    ...common.policy.shape.options.unwrap().shape,
    hoursFrom: minuteOrEnd,
    hoursTo: minuteOrEnd,
    days: z.array(worded(daysOfWeekIn)).transform((lists) => [...new Set(lists.flat())]),
    schedule: periods.nullable(),
  } satisfies EveryKeyOf<PolicyOptions>)
  .partial();

const timetable = z.object({
  openingHours: periods.nullable().default(null),
  reboot: minute.nullable().default(null),
  closures: z
    .array(z.object({ from: common.text(40), to: common.text(40), reason: common.text(200).nullable().default(null) }))
    .max(1_000)
    .default([]),
  feed: z
    .object({ location: common.text(200).nullable().default(null) })
    .nullable()
    .default(null),
  weekly: periods.default([]),
  dated: z.array(common.text(100)).max(LIMITS.classesPerRoom).default([]),
} satisfies EveryKeyOf<Omit<RoomSettings["timetable"], "rebootMinute"> & { reboot: unknown }>);

export const room = z.object({
  ...({ ...common.policy.shape, options: options.default({}) } satisfies EveryKeyOf<RoomSettings["policy"]>),
  ...({
    timeZone: common.timeZone,
    parallel: z.object(common.parallelTerms.shape satisfies EveryKeyOf<ParallelTerms>).default({}),
    energy: z.object(common.energyTerms.shape satisfies EveryKeyOf<EnergyTerms>).default({}),
    sharedFolders: z.object(common.sharedFolders.shape satisfies EveryKeyOf<SharedFolders>).default({}),
    timetable: timetable.prefault({}),
  } satisfies EveryKeyOf<Omit<RoomSettings, "policy">>),
});

export const site = z
  .object(siteSettings.shape satisfies EveryKeyOf<SiteSettings>)
  .partial()
  .required({ kind: true, portalUrl: true, coresPerNode: true });

const { groups, limits, softwareSources, ...plainRules } = rules.shape;
const { name, ...group } = groups.element.shape;

export const poolRules = z
  .object({
    ...plainRules,
    softwareSources: softwareSources.partial(),
    limits: z.record(limits.element.shape.name, limits.element.shape.count),
  } satisfies EveryKeyOf<Rules>)
  .partial();

const namedBy = <Key extends z.ZodString, Value extends z.ZodType>(
  key: Key,
  value: Value,
  most: number,
): z.ZodRecord<Key, Value> =>
  z.record(key, value).refine((all) => Object.keys(all).length <= most, `has over ${most} entries`);

export const poolFile = z
  .object({
    format: z.number(),
    rules: poolRules,
    groups: namedBy(groupName, z.object(group satisfies EveryKeyOf<Omit<GroupRule, "name">>).partial(), 1_000),
    shares: namedBy(common.userName, z.object(shareTerms.shape satisfies EveryKeyOf<ShareTerms>).partial(), 100_000),
    rooms: namedBy(common.roomName, room, 10_000),
    sites: namedBy(siteName, site, 1_000),
  })
  .partial();

export type PoolFile = z.output<typeof poolFile>;
