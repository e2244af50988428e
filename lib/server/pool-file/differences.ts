import { areEqual, countOf, someOf, type Span } from "@/lib/model";
import type { ReplyOf } from "@/lib/protocol";
import { type RoomSettings, type Settings, sortedMap, USUAL_SHARE } from "./settings";
import { classText, type Written, writtenRoom, writtenRules, writtenSite } from "./write";

export type Difference = Omit<ReplyOf<"comparePoolFile">["changes"][number], "consequences">;

/** As many as a site may have setup lines, all of which a reviewer must see. */
const MOST_LINES_SHOWN = 100;
const MOST_CLASSES_SHOWN = 5;

const isWritten = (value: unknown): value is Written =>
  typeof value === "object" && value !== null && !Array.isArray(value);

/** By keys such as `options.idleMinutes`. */
const flattened = (fields: object, prefix = ""): [string, unknown][] =>
  Object.entries(fields).flatMap(([key, value]) =>
    isWritten(value) ? flattened(value, `${prefix}${key}.`) : [[prefix + key, value]],
  );

function shown(value: unknown): string {
  if (value === undefined) return "(not set)";
  if (Array.isArray(value)) return `[${someOf(value.map(shown), MOST_LINES_SHOWN)}]`;
  if (isWritten(value))
    return `{${Object.entries(value)
      .map(([key, each]) => `${key}: ${shown(each)}`)
      .join(", ")}}`;
  return typeof value === "string" && /^[^\n]+$/.test(value) ? value : JSON.stringify(value);
}

function onlyIn<Item>(items: Item[], others: Item[]): Item[] {
  const known = new Set(others.map((item) => JSON.stringify(item)));
  return items.filter((item) => !known.has(JSON.stringify(item)));
}

function listLines(key: string, before: unknown[], after: unknown[]): string[] {
  const lines = Object.entries({ add: onlyIn(after, before), remove: onlyIn(before, after) });
  return lines.flatMap(([verb, items]) =>
    items.length > 0 ? `${key}: ${verb} ${someOf(items.map(shown), MOST_LINES_SHOWN, "; ")}` : [],
  );
}

/** Of something new, only what it has. */
function fieldLines(before: object | undefined, after: object): string[] {
  const old = new Map(flattened(before ?? {}));
  const next = new Map(flattened(after));
  return [...new Set([...next.keys(), ...old.keys()])].flatMap((key) => {
    const was = old.get(key);
    const is = next.get(key);
    if (!before) return areEqual(is, null) || areEqual(is, []) ? [] : `${key}: ${shown(is)}`;
    if (was === undefined ? is === undefined : is !== undefined && areEqual(was, is)) return [];
    const ofItems = Array.isArray(was) && Array.isArray(is) ? listLines(key, was, is) : [];
    return ofItems.length > 0 ? ofItems : `${key}: ${shown(was)} -> ${shown(is)}`;
  });
}

/** A room may have thousands of dated classes, so only the first few that differ are put into words. */
function roomLines(before: RoomSettings | undefined, after: RoomSettings): string[] {
  const undated = (room: RoomSettings): Written =>
    writtenRoom({ ...room, timetable: { ...room.timetable, dated: [] } });
  const old = before?.timetable.dated ?? [];
  const next = after.timetable.dated;
  const line = (verb: string, spans: Span[], timeZone: string): string[] => {
    const first = spans.slice(0, MOST_CLASSES_SHOWN).map((span) => classText(span, timeZone));
    const which = `${spans.length > first.length ? ", beginning with" : ":"} ${first.join("; ")}`;
    return spans.length > 0 ? [`timetable.dated: ${verb} ${countOf(spans.length, "class", "classes")}${which}`] : [];
  };
  return [
    ...fieldLines(before && undated(before), undated(after)),
    ...line("add", onlyIn(next, old), after.timeZone),
    ...line("remove", onlyIn(old, next), before?.timeZone ?? after.timeZone),
  ];
}

function ofEntries<Value>(
  kind: Difference["kind"],
  before: Map<string, Value>,
  after: Map<string, Value>,
  linesOf: (before: Value | undefined, after: Value) => string[],
  /** What an entry that is not listed has. */
  usual?: Value,
): Difference[] {
  return [...sortedMap([...new Map([...before, ...after])]).keys()].flatMap((name): Difference[] => {
    const was = before.get(name) ?? usual;
    const is = after.get(name) ?? usual;
    if (areEqual(was, is)) return [];
    if (!is) return [{ action: "remove", kind, name, details: [] }];
    return [{ action: was ? "change" : "add", kind, name, details: linesOf(was, is) }];
  });
}

export function differencesBetween(before: Settings, after: Settings): Difference[] {
  const details = fieldLines(writtenRules(before.rules), writtenRules(after.rules));
  return [
    ...(details.length > 0 ? [{ action: "change", kind: "rules", name: null, details } as const] : []),
    ...ofEntries("group", before.groups, after.groups, fieldLines),
    ...ofEntries("share", before.shares, after.shares, fieldLines, USUAL_SHARE),
    ...ofEntries("room", before.rooms, after.rooms, roomLines),
    ...ofEntries("site", before.sites, after.sites, (was, is) => fieldLines(was && writtenSite(was), writtenSite(is))),
  ];
}

/** Such as "remove the room Library". */
export function headingOf({ action, kind, name }: Difference): string {
  if (name === null) return `${action} the pool's rules`;
  return `${action} the ${kind === "share" ? "share of" : kind} ${name}`;
}
