import { expect, test } from "vitest";
import { stateWordOf } from "./job-state";

const [before, sent, after] = [1, 2, 3].map((seconds) => new Date(seconds * 1000).toISOString());

test.each([
  ["active", null, "starting"],
  ["active", before, "starting"],
  ["active", sent, "running"],
  ["active", after, "running"],
  ["queued", before, "queued"],
])("a job that is %s, and last started at %s, is shown as %s", (state, startedAt, word) => {
  expect(stateWordOf({ state, startedAt, changedAt: sent })).toBe(word);
});
