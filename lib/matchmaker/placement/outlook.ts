import {
  type Closure,
  closureAt,
  type HabitsRecord,
  type Instant,
  ROOM_USES,
  type RoomUse,
  SLOT_MS,
  SLOTS_PER_WEEK,
  type Tally,
  yieldsToOwners,
} from "@/lib/model";
import { calendarOf, type CalendarSlot, type RoomPlan } from "./calendar";

const HOUR_MS = 3_600_000;
/** Beyond these, the last week of them is taken to repeat. */
const SLOTS = SLOTS_PER_WEEK + 96;
/** So many arrivals an hour that nothing lasts a quarter of one. */
const CERTAIN = 60;

/** With fewer of its PCs idle than this, a room is taken to be full. */
const QUIET_SHARE = 0.3;

/** What is assumed until something has been seen. */
const ASSUMED: Record<RoomUse, Visits> = {
  "class-start": { arrivalsPerHour: 12, idleShare: 0.2 },
  class: { arrivalsPerHour: 2, idleShare: 0.1 },
  open: { arrivalsPerHour: 0, idleShare: 1 },
  closed: { arrivalsPerHour: 0, idleShare: 1 },
};
/** How many PC-hours of watching an assumption is worth. */
const ASSUMPTION_HOURS = 0.5;

const STOPPED: Visits = { arrivalsPerHour: CERTAIN, idleShare: 0 };

export interface Stop {
  at: Instant;
  cause: "class" | "reboot" | "office hours" | "closure";
}

export interface Visits {
  /** At one idle PC. */
  arrivalsPerHour: number;
  /** Of the room's PCs. */
  idleShare: number;
}

export interface Odds {
  /** That the job is left alone to its end. */
  chance: number;
  /** What is thrown away for each start, on average. */
  wastedSeconds: number;
}

const blend = ([arrivals, idleHours, hours]: Tally, assumed: Visits): Visits => ({
  arrivalsPerHour: (arrivals + ASSUMPTION_HOURS * assumed.arrivalsPerHour) / (idleHours + ASSUMPTION_HOURS),
  idleShare: (idleHours + ASSUMPTION_HOURS * assumed.idleShare) / (hours + ASSUMPTION_HOURS),
});

/** For each slot, what has been seen at that time of the week, leaning on the room's average for that use while it is little. */
export function visitsIn(calendar: CalendarSlot[], { tallies }: HabitsRecord): Visits[] {
  const usual = { ...ASSUMED };
  for (const use of ROOM_USES) {
    const sum = (part: 0 | 1 | 2): number =>
      Object.values(tallies[use]).reduce((total, tally) => total + tally[part], 0);
    usual[use] = blend([sum(0), sum(1), sum(2)], ASSUMED[use]);
  }
  return calendar.map(({ use, ofWeek }) => blend(tallies[use][ofWeek] ?? [0, 0, 0], usual[use]));
}

/** How likely a room's idle PCs are to stay so, over the coming days. */
export class Outlook {
  readonly from: Instant;
  readonly hasRisk: boolean;
  private readonly calendar: CalendarSlot[];
  private readonly visits: Visits[];
  private readonly yields: boolean;
  /** They are kept out of the calendar, whose last week repeats. */
  private readonly closures: Closure[];

  constructor(room: RoomPlan, habits: HabitsRecord, now: Instant) {
    this.from = now - (now % SLOT_MS);
    this.calendar = calendarOf(room, this.from, SLOTS);
    this.yields = yieldsToOwners(room.policy);
    this.visits = visitsIn(this.calendar, habits).map((visits, slot) =>
      this.calendar[slot]?.stop ? STOPPED : this.yields ? visits : ASSUMED.open,
    );
    this.closures = room.timetable.closures;
    this.hasRisk = this.closures.length > 0 || this.visits.some(({ arrivalsPerHour }) => arrivalsPerHour > 0);
  }

  slotAt(at: Instant): CalendarSlot {
    return this.calendar[this.indexOf(at)] ?? { ofWeek: 0, use: "open", stop: undefined, minutesIn: 0 };
  }

  /** As far as they matter to jobs. */
  visitsAt(at: Instant): Visits {
    return this.isClosedAt(at) ? STOPPED : (this.visits[this.indexOf(at)] ?? ASSUMED.open);
  }

  isClosedAt(at: Instant): boolean {
    return this.closures.length > 0 && closureAt(this.closures, at) !== undefined;
  }

  /** The first that begins after `start`, and by `end`. */
  nextClosure(start: Instant, end: Instant): Closure | undefined {
    return this.closures.find(({ from }) => start < from && from <= end);
  }

  oddsOf(start: Instant, seconds: number): Odds {
    if (!this.hasRisk) return { chance: 1, wastedSeconds: 0 };
    const end = start + seconds * 1000;
    let chance = 1;
    let ranHours = 0;
    for (let at = start; at < end && chance > 1e-6; at = endOfSlot(at)) {
      const rate = this.visitsAt(at).arrivalsPerHour;
      const hours = (Math.min(endOfSlot(at), end) - at) / HOUR_MS;
      const taken = -Math.expm1(-rate * hours);
      ranHours += chance * (rate > 0 ? taken / rate : hours);
      chance *= 1 - taken;
    }
    return { chance, wastedSeconds: Math.max(ranHours * 3600 - chance * seconds, 0) };
  }

  /** When a PC that is idle at `start` is taken, given a number drawn from 0 to 1; or `end`, if it is not by then. */
  drawArrival(start: Instant, end: Instant, draw: number): Instant {
    let left = -Math.log1p(-draw);
    for (let at = start; this.hasRisk && at < end; at = endOfSlot(at)) {
      const perMs = this.visitsAt(at).arrivalsPerHour / HOUR_MS;
      if (perMs * (endOfSlot(at) - at) > left) return Math.min(at + left / perMs, end);
      left -= perMs * (endOfSlot(at) - at);
    }
    return end;
  }

  /** The first thing after `start`, and up to the slot of `end`, that the timetable says will stop jobs. A class that has proved empty does not. */
  nextStop(start: Instant, end: Instant): Stop | undefined {
    const closure = this.nextClosure(start, end);
    for (
      let at = endOfSlot(start);
      at <= Math.min(closure ? closure.from - 1 : end, start + SLOTS * SLOT_MS);
      at += SLOT_MS
    ) {
      const { use, stop, minutesIn } = this.slotAt(at);
      const isClass = this.yields && use === "class-start" && this.visitsAt(at).arrivalsPerHour > 1;
      if (stop || isClass) return { at: at + minutesIn * 60_000, cause: stop ?? "class" };
    }
    return closure && { at: closure.from, cause: "closure" };
  }

  /** The first time from `start` at which the room is no longer full or closed to jobs. It looks a week ahead. */
  nextQuietTime(start: Instant): Instant {
    const end = start + SLOTS_PER_WEEK * SLOT_MS;
    let at = start;
    while (at < end && this.visitsAt(at).idleShare < QUIET_SHARE) at = endOfSlot(at);
    return at;
  }

  hasReboot(start: Instant, end: Instant): boolean {
    for (let at = endOfSlot(start); at <= Math.min(end, start + SLOTS * SLOT_MS); at += SLOT_MS)
      if (this.slotAt(at).stop === "reboot") return true;
    return false;
  }

  private indexOf(at: Instant): number {
    const slot = Math.max(Math.floor((at - this.from) / SLOT_MS), 0);
    return slot < SLOTS ? slot : SLOTS - SLOTS_PER_WEEK + ((slot - SLOTS) % SLOTS_PER_WEEK);
  }
}

export const endOfSlot = (at: Instant): Instant => (Math.floor(at / SLOT_MS) + 1) * SLOT_MS;
