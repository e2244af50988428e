import { expect, test } from "vitest";
import { describePolicy } from "./policy-words";

test("a classroom's policy is told with its own numbers", () => {
  const options = { idleMinutes: 2.5, maxCores: 2, users: ["amara"], groups: ["physics"], sleep: "suspend" as const };
  expect(describePolicy({ preset: "classroom", options })).toEqual([
    "A job starts once its PC has been idle for 2.5 minutes, or outside office hours as soon as the PC is left alone, unless somebody is signed in or the PC is on battery.",
    "Jobs may use 2 cores of each PC.",
    "The room takes only the jobs of amara and the group physics.",
    "When the owner returns, a job is evicted, with time to save its state.",
    "Office hours are 08:00-18:00 on Mon, Tue, Wed, Thu and Fri.",
    "An idle PC sleeps after 15 minutes.",
  ]);
});

test("a dedicated room makes way only if it is told to mind a sign-in", () => {
  expect(describePolicy({ preset: "dedicated" })).toEqual([
    "A job starts at any time.",
    "A job goes on while somebody uses its PC.",
    "Gleaner does not put the PCs to sleep.",
  ]);
  expect(describePolicy({ preset: "dedicated", options: { whileSignedIn: false, interruption: "kill" } })).toContain(
    "When somebody signs in, a job is stopped at once.",
  );
});

test("nothing is said of the options that the room's own expressions replace", () => {
  const own = { start: "true", preempt: "false", hibernate: '"NONE"' };
  expect(describePolicy({ preset: "office", options: { maxCores: 1, sleep: "suspend" }, ...own })).toEqual([
    "The room's own START expression says when a job starts.",
    "The room's own expressions say when a job must make way.",
    "The room's own HIBERNATE expression says when a PC sleeps.",
  ]);
});
