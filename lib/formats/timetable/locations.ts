import { countOf, invalid, quoted, someOf } from "@/lib/model";

export interface Place {
  /** Only the classes at this location are kept. */
  location?: string;
  /** The room's own name, which stands in for `location` if the timetable has it. */
  room?: string;
}

export interface Chosen<Entry> {
  kept: Entry[];
  /** The locations, if there are several and none was chosen. */
  several: string | undefined;
  notices: string[];
}

const plain = (name: string): string => name.trim().replace(/\s+/g, " ").toLowerCase();

/** A comma may part two rooms, or a room from its building, so the whole counts as well as each part. */
const isAt = (location: string, wanted: string): boolean =>
  [location, ...location.split(/[,;]/)].some((name) => plain(name) === plain(wanted));

export function chooseByLocation<Entry extends { location: string }>(entries: Entry[], place: Place): Chosen<Entry> {
  const named = entries.filter(({ location }) => location);
  const names = [...new Map(named.map(({ location }) => [plain(location), location])).values()];
  const listed = someOf(names.map(quoted));
  const room = place.room?.trim();
  const ownName = room && names.length > 1 && names.some((name) => isAt(name, room)) ? room : undefined;
  const wanted = place.location?.trim() || ownName;
  if (!wanted || entries.length === 0)
    return { kept: entries, several: names.length > 1 ? listed : undefined, notices: [] };
  const kept = named.filter(({ location }) => isAt(location, wanted));
  if (kept.length === 0) {
    const remedy = listed
      ? `Choose one of ${listed}.`
      : "The timetable names no locations, so leave the location empty.";
    throw invalid(`No class is at ${quoted(wanted)}. ${remedy}`);
  }
  const unplaced = entries.length - named.length;
  const notices = [
    !place.location?.trim() && `The timetable is of several rooms. Only the classes at ${quoted(wanted)} are kept.`,
    unplaced > 0 && `Left out: ${countOf(unplaced, "entry", "entries")} with no location.`,
  ];
  return { kept, several: undefined, notices: notices.filter((notice) => notice !== false) };
}
