import { type GatheringReport, simulateGathering } from "@/lib/sim";

const SEEDS = 10;

/** What a gang's gathering costs on a busy simulated pool, beside claiming cores and waiting. */
export function gangs(): void {
  const runsOf = (options: Parameters<typeof simulateGathering>[1]): GatheringReport[] =>
    Array.from({ length: SEEDS }, (_, seed) => simulateGathering(100 + seed, options));
  const mean = (runs: GatheringReport[], key: keyof GatheringReport): number =>
    runs.reduce((sum, run) => sum + run[key], 0) / SEEDS;
  const floor = runsOf({ backfill: false });
  for (const [label, runs] of Object.entries({
    "Claim and wait": floor,
    Backfill: runsOf({ backfill: true }),
    "Backfill, with every job refusing eviction": runsOf({ backfill: true, acceptsEviction: false }),
  })) {
    const hours = (key: keyof GatheringReport): string => mean(runs, key).toFixed(1);
    const later = runs.filter(({ waitSeconds }, seed) => waitSeconds > (floor[seed]?.waitSeconds ?? 0)).length;
    console.log(
      `${label}: ${hours("idleCoreHours")} idle core-hours, ${(mean(runs, "idleCoreHours") / mean(floor, "idleCoreHours")).toFixed(3)} times claim and wait; ` +
        `${hours("backfilledCoreHours")} backfilled and ${hours("evictedCoreHours")} evicted; ` +
        `the gang waited ${(mean(runs, "waitSeconds") / 60).toFixed(1)} min, and longer than by claiming in ${later} of ${SEEDS} seeds`,
    );
  }
}
