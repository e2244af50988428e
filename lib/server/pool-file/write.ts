// The same settings always give the same text, with one value to a line, so that git shows a change as no more than it is.

import { fromAbsolute } from "@internationalized/date";
import { stringify } from "yaml";
import type * as z from "zod";
import { WEEKDAYS } from "@/lib/classad";
import { closureTimeIn } from "@/lib/formats";
import { areEqual, type Instant, type Period, periodsText, type SiteSettings, type Span, timeOfDay } from "@/lib/model";
import * as schema from "./schema";
import { type RoomSettings, type Rules, type Settings, sortedMap, USUAL_SHARE } from "./settings";

/** Values as the file has them. */
export type Written = Record<string, unknown>;

const HEADING = `# The settings of a Gleaner pool, without its secrets.
# To see what this file would change: gleaner pool apply FILE --dry-run
`;

const sorted = <Value>(record: Record<string, Value>): Record<string, Value> =>
  Object.fromEntries(sortedMap(Object.entries(record)));

/** The database does not keep the order of keys. */
const inOrderOf = ({ shape }: z.ZodObject, fields: object): Written =>
  Object.fromEntries(
    Object.keys(shape).flatMap((key) =>
      (fields as Written)[key] === undefined ? [] : [[key, (fields as Written)[key]]],
    ),
  );

const withoutEmpty = (fields: Written): Written =>
  Object.fromEntries(
    Object.entries(fields).filter(([, value]) => ![null, [], {}].some((empty) => areEqual(value, empty))),
  );

const periodLines = (periods: Period[]): string[] => periods.map((period) => periodsText([period]));

/** On the room's clock, in the shortest form that is read as the same moment. An hour that comes twice needs its offset. */
function timeText(at: Instant, edge: "from" | "to", timeZone: string, mayBeDay: boolean): string {
  const exact = fromAbsolute(at, timeZone).toString().replace(/\[.*/, "").replace("T", " ");
  const day = (): string =>
    fromAbsolute(edge === "to" ? at - 1 : at, timeZone)
      .toString()
      .slice(0, 10);
  const forms = [...(mayBeDay ? [day()] : []), exact.slice(0, 16)];
  return forms.find((form) => closureTimeIn(form, edge, timeZone) === at) ?? exact;
}

export const classText = ({ from, to }: Span, timeZone: string): string =>
  `${timeText(from, "from", timeZone, false)} to ${timeText(to, "to", timeZone, false)}`;

function writtenOptions({ policy: { options = {} } }: RoomSettings): Written {
  const { hoursFrom, hoursTo, days, schedule } = options;
  return inOrderOf(schema.options, {
    ...options,
    hoursFrom: hoursFrom === undefined ? undefined : timeOfDay(hoursFrom),
    hoursTo: hoursTo === undefined ? undefined : timeOfDay(hoursTo),
    days: days?.map((day) => WEEKDAYS[day]?.slice(0, 3).toLowerCase()),
    schedule: schedule && periodLines(schedule),
  });
}

function writtenTimetable({ timetable, timeZone }: RoomSettings): Written {
  const { openingHours, rebootMinute, closures, feed, weekly, dated, ...unwritten } = timetable;
  return {
    ...(unwritten satisfies Record<string, never>),
    // An empty list is a room that never opens.
    ...(openingHours && { openingHours: periodLines(openingHours) }),
    ...withoutEmpty({
      reboot: rebootMinute === null ? null : timeOfDay(rebootMinute),
      closures: closures.map(({ from, to, ...rest }) =>
        withoutEmpty({ from: timeText(from, "from", timeZone, true), to: timeText(to, "to", timeZone, true), ...rest }),
      ),
      feed,
      weekly: periodLines(weekly),
      dated: dated.map((span) => classText(span, timeZone)),
    }),
  };
}

export function writtenRoom(room: RoomSettings): Written {
  const { policy, parallel, energy, sharedFolders, ...rest } = room;
  const { shape } = schema.room;
  const accounts = sharedFolders.accounts && sorted(sharedFolders.accounts);
  return withoutEmpty(
    inOrderOf(schema.room, {
      ...policy,
      ...rest,
      options: writtenOptions(room),
      parallel: inOrderOf(shape.parallel.unwrap(), parallel),
      energy: inOrderOf(shape.energy.unwrap(), energy),
      sharedFolders: inOrderOf(shape.sharedFolders.unwrap(), { ...sharedFolders, accounts }),
      timetable: writtenTimetable(room),
    }),
  );
}

export function writtenSite(site: SiteSettings): Written {
  const { by, ...access } = site.access;
  return inOrderOf(schema.site, {
    ...site,
    access: { by, ...sorted<unknown>(access) },
    attributes: sorted(site.attributes),
  });
}

export const writtenRules = (rules: Rules): Written =>
  inOrderOf(schema.poolRules, {
    ...rules,
    softwareSources: sorted({ ...rules.softwareSources }),
    limits: Object.fromEntries(rules.limits.map(({ name, count }) => [name, count])),
  });

export function writePoolFile({ rules, groups, shares, rooms, sites }: Settings): string {
  const each = <Value>(all: Map<string, Value>, write: (value: Value) => unknown): Map<string, unknown> =>
    new Map(Array.from(all, ([name, value]) => [name, write(value)]));
  const sections = {
    format: schema.FORMAT,
    rules: writtenRules(rules),
    groups: each(groups, ({ weight, ...rest }) => withoutEmpty({ weight, ...sorted(rest) })),
    shares: each(shares, (terms) =>
      Object.fromEntries(
        Object.entries(terms).filter(([key, value]) => value !== USUAL_SHARE[key as keyof typeof terms]),
      ),
    ),
    rooms: each(rooms, writtenRoom),
    sites: each(sites, writtenSite),
  };
  // The reader takes a bare "none" for null, so that text needs quotes.
  const none = { tag: "tag:yaml.org,2002:null", default: true, test: /^none$/i, resolve: () => null };
  const style = { lineWidth: 0, aliasDuplicateObjects: false, singleQuote: true, compat: [none] };
  return [HEADING, ...Object.entries(sections).map(([name, value]) => stringify({ [name]: value }, style))].join("\n");
}
