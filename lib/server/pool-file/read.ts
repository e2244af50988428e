import { closureTimeIn } from "@/lib/formats";
import {
  invalid,
  isRefusal,
  quoted,
  type SiteSettings,
  type Span,
  USUAL_MEMORY_PER_CORE_MIB,
  USUAL_RULES,
  USUAL_SITE,
} from "@/lib/model";
import { FORMAT, type PoolFile, poolFile } from "./schema";
import { type RoomSettings, type Rules, SECTIONS, type Settings, USUAL_SHARE } from "./settings";
import { type Path, placeOf, readYaml, type Source } from "./yaml-values";

export interface ReadFile {
  /** Only the sections that the file has. */
  settings: Partial<Settings>;
  source: Source;
}

type Entry<Section extends "rooms" | "sites"> = NonNullable<PoolFile[Section]>[string];

/** A refusal from the work gets the line of the value at `path`. */
export function atPath<Result>(source: Source, path: Path, work: () => Result): Result {
  try {
    return work();
  } catch (error) {
    throw isRefusal(error) ? invalid(error.message, placeOf(source, path)) : error;
  }
}

/** Within a section, a key that is left out has its usual value. */
export function readPoolFile(text: string, file: string): ReadFile {
  // Before anything else, since a later format would be refused for keys that are right in it.
  const format = Number(/^format: *(\d+)/m.exec(text)?.[1] ?? FORMAT);
  if (format > FORMAT)
    throw invalid(`It has format ${format}, so a newer Gleaner wrote it. Upgrade this portal.`, file);
  const { value, source } = readYaml(text, file, poolFile);
  if (SECTIONS.every((section) => !value[section]))
    throw invalid("It has no settings. Start from what gleaner pool export prints.", file);
  const mapOf = <Given, Value>(
    all: Record<string, Given>,
    convert: (given: Given, name: string) => Value,
  ): Map<string, Value> => new Map(Object.entries(all).map(([name, given]) => [name, convert(given, name)]));
  const { rules, groups, shares, rooms, sites } = value;
  const settings = {
    ...(rules && { rules: rulesIn(rules) }),
    ...(groups && { groups: mapOf(groups, (given) => ({ weight: 1, maxCores: null, ...given })) }),
    ...(shares && { shares: mapOf(shares, (given) => ({ ...USUAL_SHARE, ...given })) }),
    ...(rooms && { rooms: mapOf(rooms, (given, name) => roomIn(given, source, ["rooms", name])) }),
    ...(sites && { sites: mapOf(sites, siteIn) }),
  };
  return { settings, source };
}

function rulesIn({ limits = {}, softwareSources, ...given }: NonNullable<PoolFile["rules"]>): Rules {
  const { groups, ...usual } = USUAL_RULES;
  return {
    ...usual,
    ...given,
    softwareSources: { ...usual.softwareSources, ...softwareSources },
    limits: Object.entries(limits).map(([name, count]) => ({ name, count })),
  };
}

const siteIn = (given: Entry<"sites">): SiteSettings => ({
  ...USUAL_SITE,
  nodeMemoryMiB: given.coresPerNode * USUAL_MEMORY_PER_CORE_MIB,
  ...given,
  portalUrl: given.portalUrl.replace(/\/+$/, ""),
});

function roomIn(given: Entry<"rooms">, source: Source, path: Path): RoomSettings {
  const { timeZone, parallel, energy, sharedFolders, timetable, ...policy } = given;
  const { reboot, closures, dated, ...rest } = timetable;
  const at = <Result>(within: Path, work: () => Result): Result =>
    atPath(source, [...path, "timetable", ...within], work);
  if (timetable.feed && dated.length > 0)
    throw invalid(
      "A room with a feed gets its dated classes from that. Take out either feed or dated.",
      placeOf(source, [...path, "timetable", "dated"]),
    );
  return {
    policy,
    timeZone,
    parallel,
    energy,
    sharedFolders,
    timetable: {
      ...rest,
      rebootMinute: reboot,
      dated: joined(dated.map((text, position) => at(["dated", position], () => classIn(text, timeZone)))),
      closures: closures.map(({ from, to, reason }, position) => ({
        from: at(["closures", position, "from"], () => closureTimeIn(from, "from", timeZone)),
        to: at(["closures", position, "to"], () => closureTimeIn(to, "to", timeZone)),
        reason: reason || null,
      })),
    },
  };
}

function classIn(text: string, timeZone: string): Span {
  const [start, end, more] = text.split(/ to /i);
  if (!start || !end || more)
    throw invalid(`${quoted(text)} is not a class. Write it as 2027-01-11 09:00 to 2027-01-11 11:00.`);
  const span = { from: closureTimeIn(start, "from", timeZone), to: closureTimeIn(end, "to", timeZone) };
  if (span.to <= span.from) throw invalid("A class must end after it starts.");
  return span;
}

/** In order, with those that overlap as one. */
function joined(spans: Span[]): Span[] {
  const apart: Span[] = [];
  for (const span of spans.toSorted((one, other) => one.from - other.from)) {
    const last = apart.at(-1);
    if (last && span.from < last.to) last.to = Math.max(last.to, span.to);
    else apart.push(span);
  }
  return apart;
}
