import { afterAll, beforeAll, expect, onTestFinished, test, vi } from "vitest";
import { addSimulatedRoom, simulatedBatch } from "../scripts/demo/simulated-pc";
import { HeadlessPage, sessionTokenFor } from "../scripts/headless-page";
import { TestPool } from "./testing/pool";
import { signOut } from "./testing/sessions";

let pool, amara, pcs;

beforeAll(async () => {
  pool = await TestPool.start();
  amara = await pool.user("amara");
  await pool.user("bo");
  pcs = await addSimulatedRoom(pool.api, { room: "lab", preset: "dedicated" }, { prefix: "pc", count: 12, cpus: 2 });
});
afterAll(async () => {
  for (const pc of pcs) pc.switchOff();
  await pool.close();
});

const eventually = (check) => vi.waitFor(check, { timeout: 60_000, interval: 50 });

/** Setting a password ends the sessions before it, so only the admin's cookie can be made without signing in. */
async function open(name, { origin } = {}) {
  const token = await sessionTokenFor(pool.data, name, name === "admin" ? 0 : 1);
  const page = Object.assign(new HeadlessPage(pool.url, token, origin), { token });
  onTestFinished(() => page.link.stop());
  return page;
}

const submit = async ({ api }, name, jobs, settings) =>
  (await api.call("submitBatch", { template: simulatedBatch(name, jobs, settings) })).batch;
const heldBatch = (user, name) => submit(user, name, 1, { hold: "true" });

test("a page follows a busy batch, its tiles never disagree, and it ends with what the API says", async () => {
  const page = await open("amara");
  const overview = page.follow("getOverview", {});
  const list = page.follow("listBatches", {});
  await eventually(() => expect(list.reply).toEqual({ batches: [], next: null }));
  const batch = await submit(amara, "Busy", 150, { "MY.SimulatedSeconds": 0.4, "MY.SimulatedFailures": 0.1 });
  const requests = { getBatch: { batch }, mapJobs: { batch }, pickJobs: { batch, indices: "0,75,149" } };
  const shown = Object.entries(requests).map(([name, request]) => [name, request, page.follow(name, request)]);
  const machine = (await open("admin")).follow("getMachine", { machine: "pc-01" });
  const tiles = [];
  page.onChange = () => tiles.push(overview.reply);

  await eventually(() => expect(list.reply.batches[0]?.finishedAt).toEqual(expect.any(String)));
  for (const [name, request, followed] of [...shown, ["listBatches", {}, list], ["getOverview", {}, overview]])
    await eventually(async () => expect(followed.reply, name).toEqual(await amara.api.call(name, request)));
  const { history } = await pool.api.call("getMachine", { machine: "pc-01" });
  await eventually(() => expect(machine.reply).toMatchObject({ status: "free", history }));
  for (const { totals, rooms } of tiles) {
    expect(totals.jobsRunning).toBe(totals.coresInUse);
    expect(rooms[0].machines.reduce((sum, { coresInUse }) => sum + coresInUse, 0)).toBe(totals.coresInUse);
  }
  expect(tiles.length).toBeGreaterThan(0);
  expect(page.failures).toBe(0);
});

test("a page gets what its user may read, for as long as they may", async () => {
  const batch = await heldBatch(amara, "Secret plan");
  const hers = await open("amara");
  const his = await open("bo");
  const own = hers.follow("getBatch", { batch });
  const others = his.follow("getBatch", { batch });
  const list = his.follow("listBatches", { shared: "also" });
  const refused = [
    his.follow("listConcerns", {}),
    his.follow("cancelBatch", { batch }),
    his.follow("getJob", { job: "twelve" }),
  ];
  await eventually(() => expect(own.reply?.name).toBe("Secret plan"));
  await eventually(() => expect(others.error).toBe(`There is no batch ${batch}.`));
  await eventually(() => expect(list.reply?.batches).toEqual([]));
  expect(refused.map(({ error }) => error)).toEqual([
    "Only an admin can do this.",
    "A page cannot follow cancelBatch.",
    expect.stringContaining("such as 12.7"),
  ]);

  const shareWith = (users) => amara.api.call("setBatchTerms", { batch, readers: { groups: [], users } });
  await shareWith(["bo"]);
  await eventually(() => expect([others.reply?.id, list.reply.batches[0]?.id]).toEqual([batch, batch]));
  await shareWith([]);
  await eventually(() => expect([others.error, list.reply.batches]).toEqual([`There is no batch ${batch}.`, []]));

  const putInGroup = (group) =>
    pool.api.call("applyPoolFile", { text: `groups: {bio: {}}\nshares: {amara: {group: bio}, bo: {group: ${group}}}` });
  await putInGroup("bio");
  await amara.api.call("setBatchTerms", { batch, readers: { groups: ["bio"], users: [] } });
  await eventually(() => expect([others.reply?.id, list.reply.batches[0]?.id]).toEqual([batch, batch]));
  expect((await pool.api.call("getDependents", { kind: "group", name: "bio" })).effects).toEqual([
    "Shared with the group bio: 1 batch.",
  ]);
  await putInGroup("none");
  await eventually(() => expect([others.error, list.reply.batches]).toEqual([`There is no batch ${batch}.`, []]));
});

test("a link is refused to another site's page, and ends with its session, its account or its role", async () => {
  const foreign = await open("amara", { origin: "http://elsewhere.example" });
  const me = foreign.follow("getMe", {});
  await eventually(() => expect(foreign.failures).toBeGreaterThan(0));
  expect(me.reply).toBeUndefined();

  const leaving = await open("bo");
  const staying = await open("bo");
  const left = leaving.follow("getMe", {});
  const stayed = staying.follow("getMe", {});
  await eventually(() => expect([left.reply?.role, stayed.reply?.role]).toEqual(["user", "user"]));
  await signOut(pool.url, `next-auth.session-token=${leaving.token}`);
  await eventually(() => expect(leaving.failures).toBeGreaterThan(1));
  expect([left.reply, staying.failures]).toEqual([undefined, 0]);

  await pool.api.call("setUser", { user: "bo", role: "admin" });
  await eventually(() => expect(stayed.reply?.role).toBe("admin"));
  const concerns = staying.follow("listConcerns", {});
  await eventually(() => expect(concerns.reply).toBeDefined());
  await pool.api.call("setUser", { user: "bo", role: "user" });
  await eventually(() => expect(concerns.error).toBe("Only an admin can do this."));
  const before = staying.failures;
  await pool.api.call("setUser", { user: "bo", isDisabled: true });
  await eventually(() => expect(staying.failures).toBeGreaterThan(before + 1));
  expect(stayed.reply).toBeUndefined();
});

test("the CLI acts on the machines that meet a filter once that is confirmed, with one entry in the audit log", async () => {
  const overview = (await open("amara")).follow("getOverview", {});
  const draining = () => overview.reply?.rooms[0].machines.filter(({ admin }) => admin === "draining");
  const words = ["machine", "drain", "--room", "lab", "--search", "PC-1", "--reason", "New image"];
  const unconfirmed = await pool.cli(words);
  expect(unconfirmed).toMatchObject({ code: 1, stdout: "" });
  expect(unconfirmed.stderr).toMatch(/^This would drain 3 machines: pc-10, pc-11, pc-12\.\n.*add --yes/s);
  expect((await pool.cli(["machine", "disable"])).stderr).toContain("Name the machines, or choose them");
  await expect(pool.api.call("changeMachines", { action: "revoke", filter: { rom: "lab" } })).rejects.toThrow("rom");
  await eventually(() => expect(draining()).toEqual([]));

  expect(await pool.ok([...words, "--yes"])).toContain("Began to drain 3 machines.");
  await eventually(() => expect(draining()).toHaveLength(3));
  const { entries } = await pool.api.call("listAudits", { limit: 2 });
  expect(entries[0].sentence).toBe("admin drained 3 machines of lab.");
  expect(entries[1].action).toBe("setUser");
});

test("a notice reaches open pages and the CLI's standard error as plain text, and ends on time", async () => {
  const shown = (await open("amara")).follow("getNotice", {});
  const text = "Down on Friday <b>à 9 h</b>\n\u001b[2J🙂";
  await pool.ok(["notice", "post", text, "--for", "2h"]);
  await eventually(() => expect(shown.reply?.notice?.text).toBe(text));
  const { stdout, stderr } = await pool.cli(["status", "--json"], { token: amara.token });
  expect(JSON.parse(stdout)).toHaveLength(12);
  expect(stderr).toBe("Notice from the admins: Down on Friday <b>à 9 h</b>\n [2J🙂\n");

  const post = (ms) => pool.api.call("postNotice", { text: "Soon", endsAt: new Date(Date.now() + ms).toISOString() });
  await expect(post(-1_000)).rejects.toThrow("would have ended already");
  await eventually(() => post(1_500));
  await eventually(() => expect(shown.reply).toEqual({ notice: null }));
  await post(3_600_000);
});

test("a portal stops cleanly under open pages, which then follow its successor, and the notice stays", async () => {
  const page = await open("amara");
  const list = page.follow("listBatches", { search: "Afterwards" });
  await eventually(() => expect(list.reply?.batches).toEqual([]));
  pool.portal.child.kill("SIGTERM");
  expect((await pool.portal.ended).code).toBe(0);
  await pool.serve();
  expect((await amara.api.call("getNotice", {})).notice.text).toBe("Soon");
  await heldBatch(amara, "Afterwards");
  await eventually(() => expect(list.reply?.batches).toMatchObject([{ name: "Afterwards" }]));
});
