import { expect, test } from "vitest";
import { axisUpTo, exactSeconds } from "./axis";

function labelsOf(most, unit, isWhole = false) {
  const { ticks, label } = axisUpTo(most, unit, isWhole);
  return ticks.map(label).join(" | ");
}

test.each([
  [150, "seconds", "0 | 50 s | 100 s | 150 s"],
  [400, "seconds", "0 | 2 min | 4 min | 6 min | 8 min"],
  [1_050, "number", "0 | 500 | 1,000 | 1,500"],
  [52_000, "number", "0 | 20k | 40k | 60k"],
  [0.003, "number", "0 | 0.001 | 0.002 | 0.003"],
  [1_050, "kWh", "0 | 0.5 MWh | 1 MWh | 1.5 MWh"],
  [0, "number", "0 | 1"],
])("an axis up to %d, of %s, reads %s", (most, unit, labels) => {
  expect(labelsOf(most, unit)).toBe(labels);
});

test("a count has no fractions", () => {
  expect(labelsOf(2, "number", true)).toBe("0 | 1 | 2");
});

test("every label reads back as its tick, and the last tick is above the data", () => {
  const sizes = { "": 1, k: 1e3, M: 1e6, G: 1e9, s: 1, min: 60, h: 3_600, d: 86_400 };
  for (const unit of ["number", "seconds"])
    for (let most = 0.001; most < 1e10; most *= 1.37) {
      const { ticks, label } = axisUpTo(most, unit, false);
      expect(ticks.at(-1)).toBeGreaterThanOrEqual(most);
      for (const tick of ticks.slice(1)) {
        const [, amount, suffix] = /^([\d.]+) ?(\w*)$/.exec(label(tick).replaceAll(",", ""));
        expect((amount * sizes[suffix]) / tick).toBeCloseTo(1, 9);
      }
    }
});

test("a time is not rounded to its largest unit", () => {
  expect([0.25, 60, 150, 4_000, 7_200].map(exactSeconds)).toEqual([
    "0.25 s",
    "1 min",
    "2 min 30 s",
    "1 h 6 min 40 s",
    "2 h",
  ]);
});
