import { expect, test } from "vitest";
import { closureTimeIn } from "./closure-times";

test.each([
  ["2027-01-11", "from", "2027-01-11T05:00"],
  ["2027-01-15", "to", "2027-01-16T05:00"],
  ["2027-03-14", "to", "2027-03-15T04:00"],
  [" 2027-01-11 9:30 ", "to", "2027-01-11T14:30"],
  ["2027-07-11t09:30", "from", "2027-07-11T13:30"],
  ["2027-01-11T09:30:00.000Z", "from", "2027-01-11T09:30"],
  ["2027-01-11T09:30+01:00", "to", "2027-01-11T08:30"],
])("%j, as the %s of a closure in New York, is %s in UTC", (typed, edge, utc) => {
  expect(closureTimeIn(typed, edge, "America/New_York")).toBe(Date.parse(`${utc}Z`));
});

test.each(["11/01/2027", "2027-02-30", "2027-01-11 25:00", "monday", ""])("%j is refused", (typed) => {
  expect(() => closureTimeIn(typed, "from", "UTC")).toThrow("is not a date. Write it as 2027-01-11");
});
