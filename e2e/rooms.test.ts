import { once } from "node:events";
import { createServer } from "node:http";
import { expect, onTestFinished, test } from "vitest";
import { addSimulatedRoom, simulatedBatch } from "@/scripts/demo/simulated-pc";
import { sharedPool } from "./testing/fixtures";
import { writeFiles } from "./testing/folders";
import { SSH_SITE } from "./testing/secrets";
import { LAST_YEARS, TIMETABLES } from "./testing/timetables";

let pool;
sharedPool(async (started) => {
  pool = started;
  await pool.ok([
    "room",
    "set",
    "Lab 1",
    "--time-zone",
    "UTC",
    "--busy-watts",
    "3600",
    "--idle-watts",
    "0",
    "--asleep-watts",
    "0",
    "--price",
    "2",
  ]);
  await addSimulatedRoom(pool.api, { room: "Lab 1" }, { prefix: "pc", count: 2, cpus: 2 });
  await pool.api.call("submitBatch", { template: simulatedBatch("Scan", 8, { "MY.SimulatedSeconds": 0.2 }) });
  await pool.ok(["wait", "1"]);
});

const YEAR = new Date().getUTCFullYear() + 1;
const calendar = (day) =>
  `BEGIN:VCALENDAR\r\nVERSION:2.0\r\nBEGIN:VEVENT\r\nUID:1\r\nSUMMARY:Statistics\r\nDTSTART:${YEAR}01${day}T090000Z\r\nDURATION:PT1H\r\nRRULE:FREQ=WEEKLY;COUNT=2\r\nEND:VEVENT\r\nEND:VCALENDAR\r\n`;

test("a timetable comes from a CSV file and from options, and shows in the room's outlook", async () => {
  const cwd = pool.project({
    "t.csv": "\ufeffRoom;Day;Start;End\r\nLab 2;Tue;9:00;10:00\r\nLab 1;Monday;9:00;11:00\r\n",
  });
  await pool.ok(["room", "set", "Lab 2", "--policy", "classroom", "--time-zone", "Asia/Kolkata"]);
  expect(
    await pool.json(["room", "timetable", "Lab 2", "t.csv", "--open", "sat 22:00-02:00", "--reboot", "4:00"], { cwd }),
  ).toEqual({
    etag: expect.any(String),
    weekly: [{ day: 2, from: 540, to: 600 }],
    dated: [],
    openingHours: [
      { day: 6, from: 1_320, to: 1_440 },
      { day: 0, from: 0, to: 120 },
    ],
    rebootMinute: 240,
    feed: null,
  });
  expect((await pool.cli(["room", "timetable", "Lab 2", "t.csv", "--location", "Gym"], { cwd })).stderr).toMatch(
    /Gym.*Lab 1/s,
  );
  const old = pool.project({ "old.csv": Buffer.from("Room,Day,Time\nHörsaal,Mon,9-11", "latin1") });
  expect((await pool.cli(["room", "timetable", "Lab 2", "old.csv"], { cwd: old })).stderr).toContain("not UTF-8 text");
  const { hours } = await pool.api.call("getOutlook", { room: "Lab 2", minutes: 60 });
  expect(
    hours
      .filter(({ day, chance }) => day === 2 && chance < 0.5)
      .map(({ hour }) => hour)
      .sort(),
  ).toEqual([4, 9]);
});

test("timetables as universities export them give their class, and last year's does not replace it", async () => {
  await pool.ok(["room", "set", "Annex", "--time-zone", "UTC"]);
  const cwd = pool.project({ ...Object.fromEntries(TIMETABLES), "old.ics": LAST_YEARS });
  const importing = (name) => ["room", "timetable", "Annex", name, "--location", "Lab 2"];
  for (const [name, , dated] of TIMETABLES)
    expect(await pool.json(importing(name), { cwd }), name).toMatchObject({ weekly: [], dated });
  const before = await pool.json(["room", "timetable", "Annex"]);
  expect(await pool.cli([...importing("old.ics"), "--reboot", "4:00"], { cwd })).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("This file has no class to come. Its dated classes are all over."),
  });
  expect(await pool.json(["room", "timetable", "Annex"])).toEqual(before);
});

test("the history exports as a trace that the simulator plays, with a job that ran twice in it once", async () => {
  await pool.ok(["rerun", "1.0"]);
  await expect.poll(() => pool.counts(1)).toMatchObject({ succeeded: 8 });
  expect((await pool.api.call("getJob", { job: "1.0" })).attempts).toHaveLength(2);
  const cwd = pool.project({ "pool.swf": (await pool.cli(["trace"])).stdout });
  expect(await pool.json(["simulate", "--swf", "pool.swf", "--cores", "4"], { cwd })).toMatchObject({
    jobs: 8,
    skippedJobs: 0,
  });
  expect(await pool.api.call("getWorkload", { from: "2020-01-01", to: "2100-01-01" })).toMatchObject({
    jobs: 8,
    bySize: [{ label: "1", jobs: 8 }],
  });
});

test("a feed is read again when the portal starts, and one that fails or goes back a year keeps its classes and is reported", async () => {
  let body = calendar("07");
  const server = createServer(({ url }, response) => {
    const text = url === "/annex.ics" ? body || LAST_YEARS : body;
    response.writeHead(text ? 200 : 404).end(text);
  }).listen(0, "127.0.0.1");
  onTestFinished(() => server.close());
  await once(server, "listening");
  const starts = async (room = "Lab 1") =>
    (await pool.api.call("getTimetable", { room })).dated.map(({ from }) => from.slice(5, 16));
  await pool.ok(["room", "timetable", "Lab 1", `http://127.0.0.1:${server.address().port}/secret.ics`]);
  expect(await starts()).toEqual(["01-07T09:00", "01-14T09:00"]);
  await pool.ok(["room", "set", "Annex"]);
  await pool.ok(["room", "timetable", "Annex", `http://127.0.0.1:${server.address().port}/annex.ics`]);
  const signedIn = await pool.cli([
    "room",
    "timetable",
    "Lab 1",
    `http://u:secret@127.0.0.1:${server.address().port}/`,
  ]);
  expect(signedIn.stderr).toContain("cannot hold a password");
  expect(signedIn.stderr).not.toContain("secret");
  expect(JSON.stringify(await pool.api.call("listAudits", {}))).not.toContain("secret");
  body = "";
  await pool.portal.kill("SIGTERM");
  await pool.serve();
  await expect
    .poll(async () => (await pool.api.call("listConcerns", {})).concerns.map(({ cause }) => cause))
    .toContain("The timetable of Lab 1 is out of date. The feed could not be read: it answered 404.");
  await expect
    .poll(async () => (await pool.api.call("getTimetable", { room: "Annex" })).feed.fault)
    .toContain("This feed has no class to come.");
  expect(await starts("Annex")).toEqual(["01-07T09:00", "01-14T09:00"]);
  expect(await starts()).toEqual(["01-07T09:00", "01-14T09:00"]);
});

test("the ledger has the jobs' energy after a restart, and shows a user only their own", async () => {
  const seconds = (await pool.json(["history", "1"])).reduce((sum, ad) => sum + ad.RemoteWallClockTime, 0);
  const { rows } = await pool.json(["energy", "--by", "batch"]);
  expect(rows[0]).toMatchObject({
    key: "1",
    energy: { usefulKWh: expect.closeTo(seconds / 2_000, 8), cost: expect.closeTo(seconds / 1_000, 8) },
  });
  expect((await pool.cli(["energy", "--csv"])).stdout).toMatch(
    /room,useful_kwh,evicted_kwh,idle_kwh,asleep_kwh,kwh,cost,carbon_kg,saved_kwh,.*\r\nLab 1,0\.000\d+,0,/,
  );
  expect((await (await pool.user("bo")).api.call("getEnergy", { from: "2020-01-01", to: "2100-01-01" })).rows).toEqual(
    [],
  );
});

test("a period's report agrees with usage and energy, and says what has no figure", async () => {
  const period = { from: "2020-01-01", to: "2100-01-01" };
  const flags = ["report", "--from", period.from, "--to", period.to, "--cloud-price", "3600"];
  const { groups, total, energy, method } = await pool.json(flags);
  const { rows } = await pool.api.call("getUsage", { by: "group", ...period });
  const ledger = await pool.api.call("getEnergy", period);

  expect(groups).toMatchObject([{ group: "", users: 1, coreHours: expect.closeTo(rows[0].coreHours, 8) }]);
  expect(total).toMatchObject({ failedJobs: 0, cloudCost: expect.closeTo(rows[0].coreHours * 3_600, 4) });
  expect(total.jobs).toBe((await pool.api.call("getWorkload", period)).jobs);
  expect(energy.jobs).toEqual({
    kWh: expect.closeTo(ledger.total.usefulKWh, 8),
    cost: expect.closeTo(ledger.total.cost, 8),
    carbonKg: null,
  });
  expect(method).toContain("No room had a figure for carbon, so none is given.");
  expect(await (await pool.api.open("downloadReport", period)).text()).toMatch(
    new RegExp(`^row,group,users,jobs,.*\r\ngroup,,1,${total.jobs},0,0\\.\\d+,0,,`),
  );
});

test("a policy is compared on the pool's history, and is not applied", async () => {
  const { today, changed } = await pool.api.call("comparePolicy", { room: "Lab 1", lastDays: 1, start: "false" });
  expect([today, changed]).toMatchObject([
    { jobs: 8, unfinishedJobs: 0 },
    { jobs: 8, unfinishedJobs: 8, kWh: 0 },
  ]);
  expect((await pool.json(["room", "list"]))[0].policy.start).toBeUndefined();
});

test("a description and a batch each have a finish time, once a job has shown how long one takes", async () => {
  await addSimulatedRoom(pool.api, { room: "Lab 3" }, { prefix: "new", count: 2, cpus: 2 });
  const job = (seconds) => `+SimulatedSeconds = ${seconds}\nqueue 4\n`;
  const head = "executable = true\ntransfer_executable = false\nbatch_name = timed\nrequest_walltime = 20 min\n";
  const cwd = pool.project({ "short.sub": head + job(1), "long.sub": head + job(900) });
  expect((await pool.cli(["when", "long.sub"], { cwd })).stdout).toBe(
    "There is no finish time, because none of its jobs has finished yet, so nothing shows how long one takes.\n",
  );
  await pool.ok(["submit", "short.sub", "--wait"], { cwd });
  expect((await pool.cli(["when", "long.sub"], { cwd })).stdout).toMatch(
    /^Estimated to finish in .* as in your last batch of this name\.\n$/,
  );
  const { batch } = await pool.json(["submit", "long.sub"], { cwd });
  expect((await pool.cli(["q", String(batch)])).stderr).toContain("Estimated to finish in");
  expect(await pool.json(["when", "1"])).toMatchObject({ range: null, obstacle: "it has finished" });
});

test("a room may be kept for somebody who has no account, and the admin is told of the name", async () => {
  const { code, stderr } = await pool.cli(["room", "set", "Lab 9", "--users", "Admin,amra"]);
  expect([code, stderr]).toEqual([0, expect.stringMatching(/^There is no account for amra\. .* gleaner user add/)]);
  expect(await pool.api.call("setRoom", { room: "Lab 9" })).toMatchObject({
    policy: { options: { users: ["admin", "amra"] } },
    notices: [],
  });
});

test("a room is closed by the dates on its own clock, and a job that waits for it runs once it is reopened", async () => {
  await pool.api.call("setRoom", { room: "Hall", timeZone: "America/New_York" });
  await addSimulatedRoom(pool.api, { room: "Hall" }, { prefix: "hall", count: 1, cpus: 1 });
  const dates = "from Mon 12 Jan 2099, 00:00 until Sat 17 Jan 2099, 00:00 America/New_York (Exams)";
  expect(
    await pool.ok(["room", "close", "Hall", "--from", "2099-01-12", "--to", "2099-01-16", "--reason", "Exams"]),
  ).toContain(dates);
  await pool.api.call("closeRoom", { room: "Hall", to: "2098-01-01T09:00" });
  const template = simulatedBatch("Late", 1, { "MY.SimulatedSeconds": 0, requirements: 'Room == "Hall"' });
  const { batch } = await pool.api.call("submitBatch", { template });
  expect(await pool.ok(["why", `${batch}.0`])).toContain(
    "Hall is closed until Wed 1 Jan 2098, 09:00 America/New_York.",
  );
  await expect(pool.api.call("reopenRoom", { room: "Hall", on: "2099-01-17" })).rejects.toThrow(
    "within just one of the closures",
  );
  await pool.ok(["room", "reopen", "Hall"]);
  await pool.ok(["wait", String(batch)]);
  expect(await pool.ok(["room", "timetable", "Hall"])).toContain(`Closed: ${dates}`);
});

test("a pool's file is compared and applied, wholly or not at all, and deletes a secret only when told to", async () => {
  await pool.api.call("setSite", SSH_SITE.request);
  await pool.submit({ "job.sub": "executable = /bin/true\ntransfer_executable = false\nrun_at = hpc\nqueue" });
  const exported = async () => (await pool.api.open("exportPoolFile", {})).text();
  const original = await pool.ok(["pool", "export"]);
  const edited = original.replace("wakesPerMinute: 60", "wakesPerMinute: 6").replace(/^sites:[^]*/m, "sites: {}");
  writeFiles(pool.folder, { "pool.yaml": edited });

  expect(await pool.ok(["pool", "apply", "pool.yaml", "--dry-run"])).toMatch(
    /^~ rules\n +wakesPerMinute: 60 -> 6\n- site hpc\n +! The key.* is deleted.*\n +! The queued jobs of batch \d+ can run nowhere else.*\n.* 2 changes/,
  );
  await expect(pool.api.call("applyPoolFile", { text: edited })).rejects.toThrow("apply the file with --yes");
  const renamed = { text: edited.replace("  Lab 1:", "  Renamed:"), acceptsLosses: true };
  await expect(pool.api.call("applyPoolFile", renamed)).rejects.toThrow("Lab 1 still has 2 machines");
  expect(await exported()).toBe(original);

  await pool.ok(["pool", "apply", "pool.yaml", "--yes"]);
  expect((await pool.api.call("getRules", {})).wakesPerMinute).toBe(6);
  const { notices } = await pool.api.call("applyPoolFile", { text: original });
  expect(notices.join()).toContain("The site hpc needs its ssh key");
  expect(await exported()).toBe(original);
  await expect(pool.api.call("testSite", { site: "hpc" })).rejects.toThrow("It has yet to be given its key");
  const [{ detail }] = (await pool.api.call("listAudits", { limit: 1 })).entries;
  expect(JSON.parse(detail)).toEqual({ file: "pool.yaml", changes: ["change the pool's rules", "add the site hpc"] });
});

test("a pool's file that is older than a closure says that it cancels it", async () => {
  const text = await (await pool.api.open("exportPoolFile", {})).text();
  await pool.api.call("closeRoom", { room: "Hall", from: "2099-06-01", to: "2099-06-05", reason: "Resits" });
  expect((await pool.api.call("comparePoolFile", { text })).changes).toMatchObject([
    { name: "Hall", consequences: [expect.stringMatching(/^The closure from Mon 1 Jun.*Resits.* is cancelled/)] },
  ]);
});

test("a share from a pool's file waits for its user's account", async () => {
  const { notices } = await pool.api.call("applyPoolFile", { text: "shares:\n  newcomer:\n    maxCores: 3\n" });
  expect(notices.join()).toContain("There is no account for newcomer");
  const { api } = await pool.user("newcomer");
  expect((await api.call("listShares", {})).shares).toMatchObject([{ user: "newcomer", maxCores: 3 }]);
});

test("a command that removes something says what depended on it and how to undo that, and asks nothing", async () => {
  await pool.api.call("setRules", { groups: [{ name: "bio", weight: 2, maxCores: 8 }] });
  await pool.api.call("setRoom", { room: "Wet lab", options: { groups: ["bio"] } });
  expect(await pool.cli(["group", "remove", "bio"])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("nobody could use the room Wet lab"),
  });
  await pool.api.call("setRoom", { room: "Wet lab", options: { users: ["admin"] } });
  expect(await pool.cli(["group", "remove", "bio"])).toMatchObject({
    code: 0,
    stderr: expect.stringContaining("gleaner group set bio --weight 2 --max-cores 8"),
  });
  await pool.api.call("setTimetable", {
    room: "Wet lab",
    source: { text: calendar("07") },
    weekly: [{ day: 1, from: 540, to: 600 }],
  });
  const { stderr } = await pool.cli(["room", "timetable", "Wet lab", "--clear"]);
  expect(stderr).toMatch(/has lost 2 dated classes to come[^]*--classes "mon 09:00-10:00"/);

  await pool.api.call("closeRoom", { room: "Wet lab", from: "2099-01-12", to: "2099-01-16" });
  expect(await pool.cli(["room", "remove", "Wet lab"])).toMatchObject({
    stdout: "Wet lab is removed.\n",
    stderr: "It loses 1 planned closure.\n",
  });
  await expect(pool.api.call("getTimetable", { room: "Wet lab" })).rejects.toThrow("no room");
});
