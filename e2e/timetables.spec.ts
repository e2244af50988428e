import { expect } from "@playwright/test";
import { card, complete, dialog, enter, field, fileOf, fill, follow, press, test } from "./testing/browser";
import { LAST_YEARS, TIMETABLES } from "./testing/timetables";

test.use({ poolOptions: {}, timezoneId: "Europe/London" });

test("an admin imports timetables as universities export them, and last year's changes nothing", async ({
  page,
  pool,
}) => {
  await pool.api.call("setRoom", { room: "Annex", timeZone: "UTC" });
  const classes = async () => (await pool.api.call("getTimetable", { room: "Annex" })).dated;
  const importFile = async (name, text) => {
    await press(page, "Import a file");
    await field(page, "iCalendar, CSV or Excel file").setInputFiles(fileOf(name, text));
    await fill(page, { "Only this location": "Lab 2" });
    await press(dialog(page), "Import");
  };
  await enter(page, "/rooms/Annex");
  for (const [name, text, dated] of TIMETABLES) {
    await importFile(name, text);
    await expect(dialog(page)).toBeHidden();
    expect(await classes(), name).toEqual(dated);
  }
  const before = await classes();
  await importFile("old.ics", LAST_YEARS);
  await expect(dialog(page)).toContainText("This file has no class to come.");
  expect(await classes()).toEqual(before);

  const later = { text: `Date,Time\n${new Date().getUTCFullYear() + 5}-03-04,9-11` };
  const { notices } = await pool.api.call("setTimetable", { room: "Annex", source: later });
  expect(notices).toContainEqual(expect.stringContaining("has lost 1 dated class outside this timetable's dates"));
});

test("an admin in London sets up a room in New York, sees its weeks there, closes it, and is asked before losing anything", async ({
  page,
  pool,
}) => {
  const year = new Date().getUTCFullYear() + 1;
  await pool.api.call("createUser", { name: "amara", role: "user" });
  await pool.api.call("setRules", { groups: [{ name: "physics", weight: 1, maxCores: null }] });
  await enter(page, "/rooms");
  await complete(page, "New room", { Name: "Hall", "Time zone": "America/New_York" }, "Create");
  await expect(page.getByRole("heading", { name: "Hall" })).toBeVisible();
  await pool.api.call("setTimetable", {
    room: "Hall",
    source: { text: `Date,Time\n${year}-02-10,9-11\n${year}-02-17,13-14` },
  });
  const week = page.getByRole("group", { name: "Classes of one week" });
  const day = (date) => week.getByRole("listitem").filter({ hasText: ` ${date} Feb` });
  await expect(day(10)).toContainText("09:00-11:00");
  await expect(week).toContainText("in America/New_York");
  await expect(card(page, "Timetable")).toContainText(/2 dated classes to come, from 10 Feb,? (at )?09:00 GMT-5/);
  await press(week, "The week after");
  await page.reload();
  await expect(day(17)).toContainText("13:00-14:00");

  const dates = { "First day": `${year}-02-17`, From: "15:00", "Last day": `${year}-02-19`, Reason: "Exams" };
  await complete(page, "Close the room", dates, "Close it");
  await expect(day(17)).toContainText("Closed 15:00-24:00; 13:00-14:00");
  await expect(card(page, "Closures")).toContainText(`20 Feb ${year}, 00:00, in America/New_York`);
  await complete(page, "Cancel", {}, "Cancel the closure");
  await expect(card(page, "Closures")).toContainText("None is planned.");

  await press(page, "Drop the dated classes");
  await expect(dialog(page)).toContainText("The room loses 2 dated classes to come.");
  await press(dialog(page), "Go back");
  expect((await pool.api.call("getTimetable", { room: "Hall" })).dated).toHaveLength(2);
  await complete(page, "Drop the dated classes", {}, "Drop the classes");
  await expect(card(page, "Timetable")).toContainText("No dated classes to come.");

  await fill(page, { "Only these users": "amarra", "And these groups": "fysics" });
  await expect(card(page, "When jobs may start")).toContainText("There is no account for amarra. Did you mean amara?");
  await expect(card(page, "When jobs may start")).toContainText("There is no group fysics. Did you mean physics?");
  await fill(page, { "Only these users": "", "And these groups": "physics" });
  await press(page, "Save the policy");
  await expect(page.getByRole("button", { name: "Saved" })).toBeVisible();
  await follow(page, "Shares");
  await press(page, "Remove physics");
  await expect(dialog(page)).toContainText("Without the group physics, nobody could use the room Hall.");
  await expect(dialog(page).getByRole("button", { name: "Remove the group" })).toBeDisabled();
});
