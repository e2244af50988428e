import { expect, test } from "vitest";
import { daysOfWeek, weekShown } from "./term";
import { textOfHours } from "./week";

const span = (from, to) => ({ from: Date.parse(from), to: Date.parse(to) });
const term = {
  timeZone: "America/New_York",
  weekly: [],
  dated: [
    span("2027-03-08T14:00Z", "2027-03-08T16:00Z"),
    span("2027-03-10T04:00Z", "2027-03-10T06:00Z"),
    span("2027-03-14T13:00Z", "2027-03-14T14:00Z"),
  ],
  closures: [span("2027-03-11T17:00Z", "2027-03-13T05:00Z")],
};

test("a week has its classes and closures on the room's clock, past midnight and on the day that the clocks change", () => {
  const days = daysOfWeek({ ...term, weekly: [{ day: 1, from: 600, to: 720 }] }, weekShown(term, "2027-03-14", 0));
  expect(days.map(({ classes }) => textOfHours(classes))).toEqual([
    "09:00-12:00",
    "23:00-24:00",
    "00:00-01:00",
    "",
    "",
    "",
    "09:00-10:00",
  ]);
  expect(days.map(({ closed }) => textOfHours(closed))).toEqual(["", "", "", "12:00-24:00", "00:00-24:00", "", ""]);
});

test.each([
  [undefined, "2027-01-05T12:00Z", "2027-03-08"],
  [undefined, "2027-06-07T02:00Z", "2027-05-31"],
  ["2027-02-30", "2027-01-05T12:00Z", "2027-03-08"],
  ["soon", "2027-01-05T12:00Z", "2027-03-08"],
  ["2027-04-01", "2027-01-05T12:00Z", "2027-03-29"],
])("asked for %s at %s, the page shows the week of %s", (asked, now, monday) => {
  expect(String(weekShown(term, asked, Date.parse(now)))).toBe(monday);
});
