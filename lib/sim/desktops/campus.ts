// A synthetic campus. No trace of real desktop use was at hand, so every number here is invented. docs/reference/simulation.md describes it.

import { type EnergyTerms, NO_TIMETABLE, type Period, type Span, type Timetable } from "@/lib/model";
import { type HelloFacts, simulatedMachine, withSnapshots } from "../event-simulator";
import { RandomChoices } from "../random-choices";
import { joinVisits, rebootsIn, type Stage, type StageBatch, type StageRoom } from "./replay";

const MINUTE_MS = 60_000;
const HOUR_MS = 3_600_000;
const DAY_MS = 86_400_000;
const MONDAY = Date.UTC(2030, 0, 7);
/** Two weeks in which the rooms are only watched, one of submissions, and two days for the last jobs. */
const DAYS = { watched: 14, submitting: 7, draining: 2 };

const FREEZE_HOURS = 12;

type Generation = { kiloflops: number; energy: Partial<EnergyTerms> };
const GENERATIONS: [Generation, ...Generation[]] = [
  { kiloflops: 700_000, energy: { busyWatts: 130, idleWatts: 70, asleepWatts: 3 } },
  { kiloflops: 1_000_000, energy: { busyWatts: 95, idleWatts: 45, asleepWatts: 2 } },
  { kiloflops: 1_400_000, energy: { busyWatts: 65, idleWatts: 25, asleepWatts: 1.5 } },
];

interface Kind {
  name: string;
  hasClasses: boolean;
  /** Hours of the day. */
  open: { weekday: [number, number]; weekend: [number, number] };
  /** Drop-in visitors an hour at each PC: from 9 to 18 on weekdays, and at other times that the room is open. */
  visitors: { peak: number; other: number };
  rebootMinute: number | null;
}

const LAB: Kind = {
  name: "lab",
  hasClasses: true,
  open: { weekday: [8, 21], weekend: [0, 0] },
  visitors: { peak: 0.25, other: 0.1 },
  rebootMinute: 240,
};
const LIBRARY: Kind = {
  name: "library",
  hasClasses: false,
  open: { weekday: [8, 24], weekend: [10, 20] },
  visitors: { peak: 1, other: 0.4 },
  rebootMinute: 240,
};
const STUDY: Kind = {
  name: "study",
  hasClasses: false,
  open: { weekday: [0, 24], weekend: [0, 24] },
  visitors: { peak: 0.15, other: 0.02 },
  rebootMinute: null,
};
const ROOMS = [LAB, LAB, LAB, LAB, LAB, LAB, LAB, LIBRARY, LIBRARY, STUDY];

export interface CampusOptions {
  seed: number;
  /** What the scheduler is told. The visitors and the jobs are the same in each case. */
  timetable: "right" | "none" | "wrong";
  /** Whether its PCs can take snapshots. */
  snapshots?: boolean;
  /** Whether its rooms let a job that cannot be saved stay frozen. */
  freezing?: boolean;
  /** Of the whole size, for quick tests. */
  scale?: number;
}

export function campusOf({ seed, timetable, snapshots, freezing, scale = 1 }: CampusOptions): Stage {
  const period = { from: MONDAY - DAYS.watched * DAY_MS, to: MONDAY + (DAYS.submitting + DAYS.draining) * DAY_MS };
  const rooms = ROOMS.map((kind, number): StageRoom => {
    const name = `${kind.name}-${number}`;
    const choices = new RandomChoices(`campus/${seed}/${number}`);
    const { kiloflops, energy } = choices.pick(GENERATIONS);
    const real = timetableOf(kind, choices);
    const told = {
      right: real,
      none: NO_TIMETABLE,
      wrong: timetableOf(kind, new RandomChoices(`last term/${seed}/${number}`)),
    };
    const factsOf = (seat: number): HelloFacts => ({
      ...simulatedMachine(`${name}-${seat}`, 2, { KFlops: String(kiloflops) }),
      adapter: { mac: `${name}-${seat}`, subnet: name },
    });
    return {
      change: {
        name,
        preset: "classroom",
        options: { sleep: "suspend", ...(freezing && { freezeHours: FREEZE_HOURS }) },
        energy,
      },
      timetable: told[timetable],
      reboots: rebootsIn({ policy: { preset: "classroom" }, timeZone: "UTC", timetable: real }, period),
      machines: Array.from({ length: Math.ceil(40 * scale) }, (_, seat) => ({
        // Each generation has its own processor, so a snapshot moves only within one.
        facts: snapshots
          ? withSnapshots({ ...factsOf(seat), capabilities: ["snapshot"] }, `speed-${kiloflops}`)
          : factsOf(seat),
        visits: visitsOf(kind, real.weekly, period, choices),
      })),
    };
  });
  return {
    start: period.from,
    from: MONDAY,
    to: period.to,
    rules: {},
    rooms,
    batches: batchesOf(new RandomChoices(`work/${seed}`), scale),
  };
}

const isWeekend = (day: number): boolean => day % 6 === 0;
const hoursOpen = ({ open }: Kind, day: number): [number, number] => (isWeekend(day) ? open.weekend : open.weekday);

function timetableOf(kind: Kind, choices: RandomChoices): Timetable {
  const weekly: Period[] = [];
  const openingHours: Period[] = [];
  for (let day = 0; day < 7; day++) {
    const [from, to] = hoursOpen(kind, day);
    if (from < to) openingHours.push({ day, from: from * 60, to: to * 60 });
    for (let hour = 9; kind.hasClasses && !isWeekend(day) && hour < 17;) {
      const hours = choices.chance(0.35) ? choices.between(1, 2) : 0;
      if (hours > 0) weekly.push({ day, from: hour * 60, to: (hour + hours) * 60 });
      hour += hours || 1;
    }
  }
  return { ...NO_TIMETABLE, weekly, openingHours, rebootMinute: kind.rebootMinute };
}

function visitsOf(kind: Kind, classes: Period[], period: Span, choices: RandomChoices): Span[] {
  const visits: Span[] = [];
  for (let midnight = period.from; midnight < period.to; midnight += DAY_MS) {
    const day = new Date(midnight).getUTCDay();
    for (const { from, to } of classes.filter((each) => each.day === day))
      if (choices.chance(0.85))
        visits.push({
          from: midnight + (from + choices.between(-3, 5)) * MINUTE_MS,
          to: midnight + (to - choices.between(0, 10)) * MINUTE_MS,
        });
    const [opens, closes] = hoursOpen(kind, day);
    for (let hour = opens; hour < closes; hour++) {
      const meanMs = HOUR_MS / (!isWeekend(day) && hour >= 9 && hour < 18 ? kind.visitors.peak : kind.visitors.other);
      for (let offset = choices.exponential(meanMs); offset < HOUR_MS; offset += choices.exponential(meanMs)) {
        const from = Math.round(midnight + hour * HOUR_MS + offset);
        visits.push({
          from,
          to: Math.min(from + Math.ceil(choices.exponential(40 * MINUTE_MS)), midnight + closes * HOUR_MS + 1),
        });
      }
    }
  }
  return joinVisits(visits);
}

/** Twelve users each rerun a program of their own. No job gives a walltime or saves its state. */
function batchesOf(choices: RandomChoices, scale: number): StageBatch[] {
  const programs = Array.from({ length: 12 }, () => choices.logUniform(10 * 60, 4 * 3600));
  return Array.from({ length: 48 }, (): StageBatch => {
    const user = choices.between(0, programs.length - 1);
    const usual = (programs[user] ?? 0) * choices.logNormal(0.3);
    const size = Math.ceil(scale * Math.min((choices.logUniform(100, 1_500) * 3600) / usual, 1_000));
    const hour = choices.chance(0.8)
      ? choices.between(0, 4) * 24 + 9 + 9 * choices.random()
      : DAYS.submitting * 24 * choices.random();
    return {
      at: MONDAY + Math.round(hour * HOUR_MS),
      owner: `user${user}`,
      settings: {},
      seconds: Array.from({ length: size }, () => Math.round(usual * choices.logNormal(0.25))),
    };
  });
}
