import { join } from "node:path";
import { expect } from "@playwright/test";
import { addSimulatedRoom } from "@/scripts/demo/simulated-pc";
import {
  card,
  complete,
  dialog,
  download,
  enter,
  expectAccessible,
  field,
  fileOf,
  fill,
  follow,
  press,
  signIn,
  test,
} from "./testing/browser";
import { bashJob } from "./testing/fixtures";
import { Gate } from "./testing/gate";
import { AGENT } from "./testing/pool";

test.use({ poolOptions: {} });

test("an admin makes a room, enrols a PC, tests a policy on it, and drains, moves and revokes it", async ({
  page,
  pool,
}) => {
  await enter(page, "/rooms");
  await press(page, "New room");
  await fill(dialog(page), { Name: "Lab é 1" });
  await field(dialog(page), "Policy").selectOption("Dedicated");
  await press(dialog(page), "Create");
  await fill(page, { "How many": "2" });
  await press(page, "Make a token");
  const [, token] = /--enrol (\w+)/.exec(await page.getByText("run --dir ~/gleaner-agent").textContent());
  pool.spawn([
    ...AGENT,
    "run",
    "--portal",
    pool.url,
    "--enrol",
    token,
    "--dir",
    join(pool.folder, "pc"),
    "--name",
    "pc-1",
    "--cpus",
    "1",
  ]);
  const trial = card(page, "Live test");
  await expect(trial).toContainText("1 of 1 machine would take a job now");
  await press(card(page, "Add machines"), "End");
  await expect(page.getByRole("alertdialog")).toContainText("1 PC will no longer come back");
  await press(page, "End the token");
  await expect(page.getByRole("table", { name: "Enrolment tokens" })).toBeHidden();

  await page.getByRole("radio", { name: "Night" }).check();
  const officeHours = page.getByRole("group", { name: "Office hours" });
  const bar = await officeHours.locator("[data-day=Saturday]").boundingBox();
  await page.mouse.move(bar.x + (bar.width * 6.2) / 24, bar.y + 5);
  await page.mouse.down();
  await page.mouse.move(bar.x + (bar.width * 11.7) / 24, bar.y + 5);
  await page.mouse.up();
  await expect(field(officeHours, "Saturday")).toHaveValue("06:00-12:00");
  for (const day of ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"])
    await fill(officeHours, { [day]: "0-24" });
  await expect(trial).toContainText("0 of 1 machine would take a job now");
  expect((await pool.api.call("listRooms", {})).rooms[0].policy.preset).toBe("dedicated");
  await expectAccessible(page);
  await press(page, "Compare with today's");
  await expect(page.getByRole("row", { name: /^Jobs finished/ })).toHaveText("Jobs finished00");
  await press(page, "Save the policy");
  await expect(page.getByRole("button", { name: "Saved" })).toBeVisible();

  await press(page, "Import a file");
  await page
    .getByLabel("iCalendar, CSV or Excel file")
    .setInputFiles({ name: "t.csv", mimeType: "text/csv", buffer: Buffer.from("Day,Start,End\nTue,00:00,02:00\n") });
  await page.getByRole("button", { name: "Import", exact: true }).click();
  const classes = page.getByRole("group", { name: "Weekly classes" });
  await expect(classes.getByLabel("Tuesday")).toHaveValue("00:00-02:00");
  await classes.getByLabel("Sunday").fill("0-1");
  await press(page, "Save the timetable");
  // The office never closes, so no hour is safe.
  await expect(page.getByRole("img", { name: /^Sunday, from midnight: 0 % with a class, 0 %,/ })).toBeVisible();

  await pool.api.call("setRoom", { room: "Servers" });
  await pool.submit(bashJob("true"));
  await follow(page, "Pool");
  await page
    .getByRole("group", { name: "Lab é 1" })
    .getByRole("link", { name: /^pc-1: (closed|owner|faulty)/ })
    .click();
  await expect(card(page, "Ad")).toContainText("ClockDay == 6");
  expect(await pool.counts(1)).toMatchObject({ queued: 1 });
  await complete(page, "Move", {}, "Move");
  await expect(card(page, "Latest attempts")).toContainText("1.0Succeeded");
  await complete(page, "Drain", { Reason: "=new disk" }, "Drain");
  await expect(page.getByText("An admin has drained it: =new disk.")).toBeVisible();
  await complete(page, "Disable", {}, "Disable");
  await press(page, "Enable");
  await expect(page.getByText("It is free, and no job is waiting.")).toBeVisible();
  await complete(page, "Revoke", {}, "Revoke");
  await expect(page.getByText("No machines yet")).toBeVisible();

  await follow(page, "Audit log");
  await page.setViewportSize({ width: 375, height: 700 });
  const actions = [
    "revoked machine pc-1",
    "enabled machine pc-1",
    "disabled machine pc-1",
    "drained machine pc-1",
    "moved machine pc-1 to room Servers",
    "created room Servers",
    "changed the timetable of room Lab é 1",
    "took the timetable of room Lab é 1 from a file",
    "set the policy and time zone of room Lab é 1",
    "ended the enrolment token",
    "made a token that adds",
    "created room Lab é 1",
  ];
  await expect(page.getByRole("table").locator("tbody tr")).toContainText(
    actions.map((action) => `admin ${action}`),
    { useInnerText: true },
  );
  expect(String(await download(page, "Download CSV"))).toContain(
    ',admin,setMachine,machine pc-1,"{""admin"":""draining"",""reason"":""=new disk""}"',
  );
});

test("the dashboard shows each PC, its history and what needs attention, and a sleeping PC is woken", async ({
  page,
  pool,
}) => {
  await pool.agent("real");
  const pcs = await addSimulatedRoom(
    pool.api,
    { room: "Library", preset: "classroom", options: { sleep: "suspend", sleepMinutes: 0 } },
    { prefix: "lib", count: 5, cpus: 2 },
  );
  pcs[0].sense({ signedInUsers: 1, keyboardIdleSeconds: 0 });
  pcs[1].sense({ fault: "no display" });
  pcs[2].switchOff();
  await expect.poll(() => (pcs[3].tick(), pcs[3].isAsleep)).toBe(true);
  const gate = await Gate.start();
  await pool.submit(bashJob(gate.wait, 'requirements = Name == "real"'));
  await pool.submit(bashJob("true", "request_memory = 2 TB"));

  await enter(page, "/pool");
  for (const name of [
    "real: working",
    "lib-01: owner",
    "lib-02: faulty",
    "lib-03: offline",
    "lib-04: asleep",
    "lib-05: free",
  ])
    await expect(page.getByRole("link", { name })).toBeVisible();
  await expect(page.getByRole("group", { name: "Library" })).toContainText("Simulated");
  await expect(card(page, "Needs attention")).toContainText(
    /A sensor has failed: no display.*restart the agent\.lib-02/,
  );
  await expect(card(page, "Needs attention")).toContainText(/Batch 2 of admin cannot run, because request_memory/);
  await follow(page, "lib-01: owner");
  await expect(page.getByText("Somebody is signed in.")).toBeVisible();
  await page.goto("/machines?status=asleep");
  await follow(page, "lib-04");
  await press(page, "Wake");
  await expect.poll(() => pcs[3].isAsleep).toBe(false);

  await follow(page, "Pool");
  await expect(card(page, "Cores by user").locator(".recharts-area")).toHaveCount(1);
  await expect(card(page, "Cores by state").locator(".recharts-area")).toHaveCount(7);
  await follow(page, "Usage");
  await page.getByRole("radio", { name: "Room" }).click();
  await expect(page.getByRole("table").getByRole("row").nth(1)).toContainText("lab");
  expect(String(await download(page, "Download CSV"))).toMatch(/room,attempts,.*\r\nlab,1,0,/);

  await test.step("the room limits a gang in the form, and one that gathers shows how far it is", async () => {
    await page.goto("/rooms/lab");
    await fill(page, { "Most ranks": "2" });
    await press(page, "Save these terms");
    await expect(page.getByRole("button", { name: "Save these terms" })).toBeHidden();
    await follow(page, "Batches");
    await follow(page, "New batch");
    await field(page, "Files").setInputFiles(fileOf("solve.sh", "#!/bin/sh\n"));
    await page.getByText("Several ranks at once").click();
    await fill(page, { "MPI ranks": "3" });
    await expect(card(page, "Check and submit")).toContainText("asks for 3 ranks, and the room lab allows 2");

    await pool.submit(bashJob("true", "universe = parallel\nmachine_count = 2\nrequest_walltime = 1 min"));
    await page.goto("/jobs/3.0");
    await expect(page.getByText("has gathered 1 of its 2 cores in lab")).toBeVisible();
    await expect(page.getByRole("progressbar", { name: "Cores gathered" })).toHaveAttribute("aria-valuenow", "1");
    await complete(page, "Edit", { "Time limit": "2 h" }, "Apply");
    const { ad } = await pool.api.call("getJob", { job: "3.0" });
    expect([ad.AllowedJobDuration ?? null, ad.AllowedExecuteDuration]).toEqual([null, 7_200]);
  });
});

test("an admin adds a user, gives a group, quota and licence limit, and disabling signs them out", async ({
  page,
  pool,
  browser,
}) => {
  await pool.submit(bashJob("true"));
  await enter(page, "/shares");
  await complete(page, "Add a group", { Name: "physics", Weight: "3" }, "Save");
  await complete(page, "Add a limit", { Name: "MATLAB", "Jobs at once": "25" }, "Save");
  expect(await pool.api.call("getRules", {})).toMatchObject({
    groups: [{ name: "physics", weight: 3, maxCores: null }],
    limits: [{ name: "matlab", count: 25 }],
  });
  await follow(page, "Users");
  await complete(page, "Add a user", { Name: "amara" }, "Add");
  const link = await page.getByText("/setup?token=").textContent();
  await press(page, "Edit amara");
  await field(dialog(page), "Group").selectOption("physics");
  await fill(dialog(page), { "Most cores at once": "40" });
  await press(dialog(page), "Save");
  await expect(page.getByRole("row", { name: /amara.*physics 40 cores/ })).toBeVisible();

  const hers = await browser.newPage({ baseURL: pool.url });
  await hers.goto(link);
  await fill(hers, { Password: "her own password", "Repeat it": "her own password" });
  await press(hers, "Save and sign in");
  await expect(hers.getByText("No batches yet")).toBeVisible();
  await expect(hers.getByRole("link", { name: "Users" })).toBeHidden();
  await hers.goto("/batches/1");
  await expect(hers.getByText("There is no batch 1.")).toBeVisible();

  await complete(page, "Disable amara", {}, "Disable");
  await expect(hers).toHaveURL(/sign-in/);
  await signIn(hers, "amara", "her own password");
  await expect(hers.getByText("Your account has been disabled.")).toBeVisible();
  await hers.close();
});
