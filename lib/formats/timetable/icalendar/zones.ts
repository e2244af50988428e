import { type Instant, isTimeZone, quoted } from "@/lib/model";
import { DAY, offsetIn, type Offsets, UTC, type Zone, zoneNamed, zoneOf } from "../wall-time";
import {
  allOf,
  type Component,
  faultIn,
  firstOf,
  parameterOf,
  type Property,
  required,
  type Stamp,
  stampIn,
  textOf,
  wordOf,
} from "./components";
import type { Recurrences } from "./recurrence";

interface Change {
  at: Instant;
  before: number;
  after: number;
}

function offsetOf(property: Property): number {
  const offset = offsetIn(wordOf(property));
  if (offset === undefined) throw faultIn(property, "is not an offset from UTC. Write it like +0100.");
  return offset;
}

/**
 * The time zones of one calendar. Those of ical.js are not used: they are looked up in a registry that all calendars
 * share, and their rules are worked out with no bound.
 */
export class Zones {
  private readonly defined: Map<string, Component>;
  private readonly known = new Map<string, Zone>();

  constructor(
    components: Component[],
    private readonly recurrences: Recurrences,
    private readonly until: Instant,
  ) {
    const definitions = components.filter(({ name, parts }) => name === "VTIMEZONE" && parts.length > 0);
    this.defined = new Map(definitions.map((zone) => [textOf(firstOf(zone, "TZID")).toLowerCase(), zone]));
  }

  /** `otherwise` is for a time that names no zone. */
  of(property: Property, { kind }: Stamp, otherwise: Zone): Zone {
    if (kind === "utc") return UTC;
    const name = parameterOf(property, "tzid")?.trim();
    if (!name) return otherwise;
    const zone = this.known.get(name.toLowerCase()) ?? this.named(name, property);
    this.known.set(name.toLowerCase(), zone);
    return zone;
  }

  private named(name: string, property: Property): Zone {
    const definition = this.defined.get(name.toLowerCase());
    if (definition) return zoneOf(this.offsetsOf(definition));
    if (isTimeZone(name)) return zoneNamed(name);
    throw faultIn(
      property,
      `is in the time zone ${quoted(name)}, which the calendar does not define. Export it with its time zones, or use a name such as Europe/London.`,
    );
  }

  private offsetsOf({ parts }: Component): Offsets {
    const changes = parts.flatMap((part) => this.changesIn(part)).sort((one, other) => one.at - other.at);
    return (instant) => changes.findLast(({ at }) => at <= instant)?.after ?? changes[0]?.before ?? 0;
  }

  private changesIn(observance: Component): Change[] {
    const before = offsetOf(required(observance, "TZOFFSETFROM"));
    const after = offsetOf(required(observance, "TZOFFSETTO"));
    const first = stampIn(required(observance, "DTSTART")).wall;
    const zone: Zone = (wall) => wall - before;
    // Outlook starts its rules in 1601.
    const recent = first < 0 ? new Date(first).setUTCFullYear(1970) : first;
    const window = { from: -Infinity, to: this.until + 7 * DAY };
    const repeated = allOf(observance, "RRULE").flatMap((rule) =>
      this.recurrences.after(/COUNT=/i.test(rule.text) ? first : recent, rule, zone, window),
    );
    const listed = allOf(observance, "RDATE").flatMap((property) =>
      wordOf(property)
        .split(",")
        .map((value) => stampIn(property, value).wall),
    );
    return [first, ...repeated, ...listed].map((wall) => ({ at: zone(wall), before, after }));
  }
}
