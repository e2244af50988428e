import { expect, test } from "vitest";
import { simulateGathering } from ".";

const SMALL = { machines: 6, cores: 4, ranks: 12, warmUpHours: 1 };

test.each([0, 1, 2, 3])(
  "with backfill a gang starts no later than by claiming and waiting, and fewer cores idle (seed %i)",
  (seed) => {
    const [waiting, filling] = [false, true].map((backfill) => simulateGathering(seed, { backfill }, SMALL));
    expect(filling.waitSeconds).toBeGreaterThan(0);
    expect(filling.waitSeconds).toBeLessThanOrEqual(waiting.waitSeconds);
    expect(filling.idleCoreHours).toBeLessThan(waiting.idleCoreHours / 10);
  },
);

test.each([0, 1, 2, 3])(
  "backfill that refuses eviction is not evicted, and the gang still starts when it was promised (seed %i)",
  (seed) => {
    const report = simulateGathering(seed, { backfill: true, acceptsEviction: false }, SMALL);
    expect(report.backfilledCoreHours).toBeGreaterThan(0);
    expect(report.evictedCoreHours).toBe(0);
    expect(report.waitSeconds).toBeLessThanOrEqual(report.promisedSeconds);
  },
);
