// Ticks whose labels say exactly where they are.

import { formatCount } from "@/lib/model";

export type AxisUnit = "number" | "seconds" | "kWh";

export interface Axis {
  ticks: number[];
  label: (tick: number) => string;
}

const MOST_STEPS = 4;

/** A larger unit is used only when the axis reaches so many of it. */
const LEAST_IN_UNIT: Record<AxisUnit, number> = { number: 10, seconds: 3, kWh: 1 };

const UNITS: Record<AxisUnit, [size: number, suffix: string][]> = {
  number: [
    [1, ""],
    [1e3, "k"],
    [1e6, "M"],
    [1e9, "G"],
  ],
  kWh: [
    [1e-3, " Wh"],
    [1, " kWh"],
    [1e3, " MWh"],
  ],
  seconds: [
    [1, " s"],
    [60, " min"],
    [3_600, " h"],
    [86_400, " d"],
  ],
};

/** From 0 to at least `most`, in steps of 1, 2 or 5 times a power of ten. */
export function axisUpTo(most: number, unit: AxisUnit, isWhole: boolean): Axis {
  const [size, suffix] = UNITS[unit].findLast(([each]) => most >= LEAST_IN_UNIT[unit] * each) ??
    UNITS[unit][0] ?? [1, ""];
  const rough = Math.max(most / size / MOST_STEPS, isWhole && size === 1 ? 1 : 0) || 1;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * ([1, 2, 5].find((factor) => factor * power >= rough) ?? 10);
  const steps = Math.max(Math.ceil(most / size / step - 1e-9), 1);
  return {
    ticks: Array.from({ length: steps + 1 }, (_, count) => Number((count * step * size).toPrecision(12))),
    label: (tick) =>
      tick === 0 ? "0" : (tick / size).toLocaleString("en-GB", { maximumSignificantDigits: 6 }) + suffix,
  };
}

/** Such as "2 min 30 s". Only parts of a second are rounded, and to three digits. */
export function exactSeconds(seconds: number): string {
  if (seconds < 59.95) return `${Number(seconds.toPrecision(3))} s`;
  const tenths = Math.round(seconds * 10);
  const parts = { h: Math.floor(tenths / 36_000), min: Math.floor(tenths / 600) % 60, s: (tenths % 600) / 10 };
  return Object.entries(parts)
    .flatMap(([name, amount]) => (amount > 0 ? `${formatCount(amount)} ${name}` : []))
    .join(" ");
}
