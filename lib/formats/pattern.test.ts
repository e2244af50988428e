import { expect, test } from "vitest";
import { matcherFor } from "./pattern";

test("a pattern matches names, and one that is far too long is refused", () => {
  expect(["a.csv", "a.txt"].filter((name) => matcherFor("*.csv", {})(name))).toEqual(["a.csv"]);
  expect(() => matcherFor("a".repeat(70_000), {})).toThrow("is longer than 2,048 characters");
});
