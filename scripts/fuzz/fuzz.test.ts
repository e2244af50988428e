import { expect, test } from "vitest";
import { fuzz } from "./supervisor";

test("each reader of users' files and of the agent's wire answers spoiled input with a result or a refusal", async () => {
  const { counts, faults } = await fuzz({ seed: 1, from: 0, to: 720, secondsPerCase: 25 });
  expect(faults).toEqual([]);
  // A sample that a reader no longer accepts would leave all but its first check untried.
  expect([...counts].filter(([, { result }]) => result === 0)).toEqual([]);
  expect(counts.size).toBe(24);
});
