import { expect, test } from "vitest";
import { simulateFaults } from ".";

/** The first are those that reach the rarer cases soonest, or that once found a fault. */
const SEEDS = [...new Set([12, 30, 36, 44, ...Array(Number(process.env.GLEANER_SIM_SEEDS ?? 4)).keys()])];

test(
  "the invariants hold through random work, evictions, cut links, repeats and crashes",
  { timeout: SEEDS.length * 20_000 },
  () => {
    const reports = SEEDS.map((seed) => simulateFaults(seed, 1_000));
    // A run that never reached these would prove nothing about them.
    const total = (part, name) => reports.reduce((sum, report) => sum + (report[part][name] ?? 0), 0);
    for (const state of ["finished", "declined", "evicted", "lost", "aborted", "finished with a revision"])
      expect(total("attempts", state), state).toBeGreaterThan(0);
    for (const state of ["succeeded", "failed", "cancelled", "queued"])
      expect(total("jobs", state), state).toBeGreaterThan(0);
    for (const name of ["machines", "memory", "stragglers"]) expect(total("safeguards", name), name).toBeGreaterThan(0);
    for (const name of ["finished", "evicted", "lost", "backfill"])
      expect(total("gangs", name), name).toBeGreaterThan(0);
    const refused =
      "Submit Edit Rerun Revise ReviseWorkflow Hello Enrol CreateEnrolment SetRoom RemoveRoom SetTimetable UpdateRoom";
    const alsoRefused = "SetMachine Revoke Wake SetRules SetShare SetSite RemoveSite CancelPilot";
    for (const name of `${refused} ${alsoRefused}`.split(" "))
      expect(total("refusals", `on${name}`), name).toBeGreaterThan(0);
    for (const step of ["duplicate", "supersede", "crashAgent", "crashPortal"])
      expect(total("steps", step), step).toBeGreaterThan(0);
  },
);

test("a seed replays exactly", () => {
  expect(simulateFaults(7, 400)).toEqual(simulateFaults(7, 400));
  expect(simulateFaults(7, 400)).not.toEqual(simulateFaults(8, 400));
});

test("they hold with snapshots too, and a committed snapshot's files are kept", { timeout: 60_000 }, () => {
  const reports = SEEDS.slice(4).map((seed) => simulateFaults(seed, 600, { snapshots: true }));
  for (const kind of ["checkpointed", "restored", "no-snapshot"])
    expect(
      reports.some(({ events }) => events[kind] > 0),
      kind,
    ).toBe(true);
});

test("they hold when jobs are frozen too", { timeout: 60_000 }, () => {
  const reports = SEEDS.slice(4).map((seed) => simulateFaults(seed, 500, { freezing: true }));
  for (const state of ["finished", "evicted"])
    expect(
      reports.some(({ attempts }) => attempts[`${state} after a freeze`] > 0),
      state,
    ).toBe(true);
});

test("they hold when jobs are sent ahead too", { timeout: SEEDS.length * 20_000 }, () => {
  const reports = [11, 16, 38, ...SEEDS.slice(8)].map((seed) => simulateFaults(seed, 400, { shortJobs: true }));
  for (const state of ["finished", "declined", "evicted", "lost", "aborted"])
    expect(
      reports.some(({ attempts }) => attempts[`${state} in a line`] > 0),
      state,
    ).toBe(true);
});

test(
  "they hold with software too, and each job gets its own revision's build",
  { timeout: SEEDS.length * 20_000 },
  () => {
    const reports = [
      ...[0, 1, ...SEEDS.slice(8)].map((seed) => simulateFaults(seed, 800, { software: true })),
      simulateFaults(6, 400, { software: true, shortJobs: true }),
    ];
    const ofBuilds = ["finished", "failed", "lost", "aborted"].map((end) => `build ${end}`);
    for (const reached of [...ofBuilds, "job finished", "job with a revision", "job in a line"])
      expect(
        reports.some(({ software }) => software[reached] > 0),
        reached,
      ).toBe(true);
    expect(reports.some(({ refusals }) => refusals.onRemoveSoftware > 0)).toBe(true);
  },
);
