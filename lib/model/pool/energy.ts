// The ledger applies a room's figures as the hours pass, so changing them leaves the past as it was.

import type { Instant } from "../jobs/ids";

export interface EnergyTerms {
  /** Of one PC: with every core at work, awake with none, and asleep. */
  busyWatts: number;
  idleWatts: number;
  asleepWatts: number;
  /** In the campus's own currency. */
  pricePerKWh: number;
  carbonKgPerKWh: number;
}

export const USUAL_ENERGY: EnergyTerms = {
  busyWatts: 100,
  idleWatts: 50,
  asleepWatts: 2,
  pricePerKWh: 0,
  carbonKgPerKWh: 0,
};

/** In PC-hours, so a job on one of four cores counts a quarter. An owner's time is the owner's, and is left out. */
export interface LedgerHours {
  usefulHours: number;
  evictedHours: number;
  idleHours: number;
  asleepHours: number;
}

export const NO_HOURS: LedgerHours = { usefulHours: 0, evictedHours: 0, idleHours: 0, asleepHours: 0 };

/** Committing one adds it to the row with the same day, room and batch. */
export interface LedgerEntry extends LedgerHours, Energy {
  /** Midnight in UTC. */
  day: Instant;
  room: string;
  /** 0 and an empty name for time without a job. */
  batchId: number;
  user: string;
}

export const ENERGY_KEYS = ["room", "user", "batch", "day"] as const;
export type EnergyKey = (typeof ENERGY_KEYS)[number];

export const ENERGY_FIGURES = [
  "usefulKWh",
  "evictedKWh",
  "idleKWh",
  "asleepKWh",
  "kWh",
  "cost",
  "carbonKg",
  "savedKWh",
  "savedCost",
  "savedCarbonKg",
] as const;
/** Savings are compared with leaving the same PCs on all the time. */
export type Energy = Record<(typeof ENERGY_FIGURES)[number], number>;

/** The rows of a period's report, with their headings. */
export const ENERGY_PARTS = [
  ["jobs", "Working on jobs"],
  ["waiting", "Idle or asleep"],
  ["total", "Total"],
  ["saved", "Saved by sleep"],
] as const;

/** The columns of the ledger that add up. */
export const LEDGER_SUMS = [...(Object.keys(NO_HOURS) as (keyof LedgerHours)[]), ...ENERGY_FIGURES];

export function energyOf(hours: LedgerHours, terms: Partial<EnergyTerms>): Energy {
  const { busyWatts, idleWatts, asleepWatts, pricePerKWh, carbonKgPerKWh } = { ...USUAL_ENERGY, ...terms };
  const parts = {
    usefulKWh: (hours.usefulHours * busyWatts) / 1000,
    evictedKWh: (hours.evictedHours * busyWatts) / 1000,
    idleKWh: (hours.idleHours * idleWatts) / 1000,
    asleepKWh: (hours.asleepHours * asleepWatts) / 1000,
  };
  const kWh = Object.values(parts).reduce((sum, part) => sum + part);
  const savedKWh = (hours.asleepHours * (idleWatts - asleepWatts)) / 1000;
  // Adding to a copy would be tens of times slower, and this is done for every job.
  return Object.assign(parts, {
    kWh,
    cost: kWh * pricePerKWh,
    carbonKg: kWh * carbonKgPerKWh,
    savedKWh,
    savedCost: savedKWh * pricePerKWh,
    savedCarbonKg: savedKWh * carbonKgPerKWh,
  });
}

export const totalEnergy = (parts: Energy[]): Energy =>
  Object.fromEntries(ENERGY_FIGURES.map((name) => [name, parts.reduce((sum, part) => sum + part[name], 0)])) as Energy;

export function formatKWh(kWh: number): string {
  if (kWh === 0) return "0";
  const [amount, unit] = kWh >= 1000 ? [kWh / 1000, "MWh"] : kWh >= 1 ? [kWh, "kWh"] : [kWh * 1000, "Wh"];
  return `${amount.toLocaleString("en-GB", { maximumSignificantDigits: 3, maximumFractionDigits: 2, roundingPriority: "lessPrecision" })} ${unit}`;
}
