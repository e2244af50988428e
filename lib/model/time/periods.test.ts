import { expect, test } from "vitest";
import { periodsIn, periodsText } from "./periods";

test.each([
  ["mon wed 09:00-11:00", "mon 09:00-11:00; wed 09:00-11:00"],
  ["Tuesday and Thursday 9-11", "tue 09:00-11:00; thu 09:00-11:00"],
  ["sat to Sun 9 to 17", "sat 09:00-17:00; sun 09:00-17:00"],
  ["mon-wed-fri 9-11", "mon 09:00-11:00; wed 09:00-11:00; fri 09:00-11:00"],
  ["fri 22-2", "fri 22:00-24:00; sat 00:00-02:00"],
  ["fri 08:00-02:00", "fri 08:00-24:00; sat 00:00-02:00"],
])("%s is read", (typed, meant) => {
  expect(periodsText(periodsIn(typed))).toBe(meant);
});

test.each([
  ["mon-fri 9-5", "The end is before the start"],
  ["mon 11:00-1:00", "The end is before the start"],
  ["tue 09:00-09:00", "The end is the same as the start"],
  ["monkey 9-11", "Expected days"],
  ["mon or tue 9-11", "Expected days"],
])("%s is refused", (typed, message) => {
  expect(() => periodsIn(typed)).toThrow(message);
});
