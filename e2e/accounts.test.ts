import { chmodSync, existsSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { Client } from "@/lib/client";
import { ECHO } from "./testing/echo";
import { bashJob, sharedPool } from "./testing/fixtures";
import { textIn } from "./testing/folders";
import { lacks } from "./testing/optional";
import { PASSWORD, SERVE } from "./testing/pool";
import { signInForCookie, signOut, statusWith } from "./testing/sessions";
import { backupText, SSH_SITE } from "./testing/secrets";

let pool;
sharedPool((started) => (pool = started));

const DAY_MS = 24 * 3_600_000;
const daysUntil = (time) => Math.round((Date.parse(time) - Date.now()) / DAY_MS);
const clientOf = (token) => new Client({ url: pool.url, token });
const setPassword = (link, password) =>
  pool.api.post("/api/sign-in/password", { secret: link.path.split("=")[1], password });

test("a cookie stops working at sign-out, also after a restart, and the user's other sessions go on", async () => {
  await pool.user("amara");
  const ended = await signInForCookie(pool.url, "amara", PASSWORD);
  const other = await signInForCookie(pool.url, "amara", PASSWORD);
  const statuses = () => Promise.all([ended, other].map((cookie) => statusWith(pool.url, cookie)));
  expect(await statuses()).toEqual([200, 200]);
  await signOut(pool.url, ended);
  expect(await statuses()).toEqual([401, 200]);
  expect(await (await fetch(`${pool.url}/api/auth/session`, { headers: { cookie: ended } })).json()).toEqual({});
  await pool.portal.kill("SIGKILL");
  await pool.serve();
  expect(await statuses()).toEqual([401, 200]);
});

test("a token has an end, which it cannot put off by making another", async () => {
  const { api } = await pool.user("bo");
  const [own] = (await api.call("listTokens", {})).tokens;
  expect([daysUntil(own.expiresAt), own.isEndingSoon]).toEqual([90, false]);
  expect((await api.call("createToken", { label: "heir", days: 365 })).expiresAt).toBe(own.expiresAt);
  const brief = await api.call("createToken", { label: "brief", days: 1e-5 });
  await expect.poll(() => clientOf(brief.secret).call("getMe", {}).catch(String)).toContain("The API token expired on");
  expect((await api.call("listTokens", {})).tokens.map(({ label }) => label)).toEqual(["test", "heir"]);
});

test("a new password ends the old tokens, except the one in the data folder, which is replaced if it is ended", async () => {
  const chen = await pool.user("chen");
  await setPassword(await pool.api.call("createPasswordLink", { user: "chen" }), "another password");
  await expect(chen.api.call("getMe", {})).rejects.toMatchObject({ code: "unauthenticated" });

  const script = await pool.api.call("createToken", { label: "script" });
  await setPassword(await pool.api.call("createPasswordLink", { user: "admin" }), PASSWORD);
  expect(await clientOf(script.secret).call("getMe", {})).toEqual({ name: "admin", role: "admin" });
  await setPassword(await pool.api.call("createPasswordLink", { user: "admin" }), "another password");
  const { tokens } = await pool.api.call("listTokens", {});
  expect(tokens.filter(({ expiresAt }) => expiresAt !== null)).toEqual([]);

  await pool.api.call("deleteToken", { token: tokens.at(-1).id });
  await expect(pool.api.call("getMe", {})).rejects.toMatchObject({ code: "unauthenticated" });
  pool.token = textIn(pool.data, "admin.token").trim();
  pool.api = clientOf(pool.token);
  expect(await pool.api.call("getMe", {})).toEqual({ name: "admin", role: "admin" });
});

test("a user changes their password with the present one, which ends their sessions and is limited as a sign-in", async () => {
  const farah = await pool.user("farah");
  const cookie = await signInForCookie(pool.url, "farah", PASSWORD);
  const change = (password, newPassword, more) =>
    pool.api.post("/api/sign-in/change", { name: "farah", password, newPassword, ...more });
  expect(await farah.api.call("getPassword", {})).toEqual({ hasOwn: true });
  await expect(change(PASSWORD, "short")).rejects.toThrow("The new password must have at least 10 characters.");
  await expect(change("a guess", "the second one")).rejects.toThrow("The present password is wrong.");
  expect(await statusWith(pool.url, cookie)).toBe(200);

  await change(PASSWORD, "the second one", { endsTokens: false });
  expect(await statusWith(pool.url, cookie)).toBe(401);
  expect(await statusWith(pool.url, await signInForCookie(pool.url, "farah", "the second one"))).toBe(200);
  await farah.api.call("getMe", {});
  await change("the second one", "the third one");
  await expect(farah.api.call("getMe", {})).rejects.toMatchObject({ code: "unauthenticated" });

  for (let guess = 0; guess < 5; guess++) await expect(change(PASSWORD, "the fourth one")).rejects.toThrow("is wrong");
  await expect(change("the third one", "the fourth one")).rejects.toThrow("Too many wrong passwords");
});

test("a malformed address is answered with 404 and the portal's own page, signed in or not", async () => {
  await pool.user("eli");
  const paths = ["/batches/abc", "/jobs/1.x", "/batches/99999999999999999999", "/matlab/0x/correct", "/rooms/%E0%A4%A"];
  for (const cookie of ["", await signInForCookie(pool.url, "eli", PASSWORD)]) {
    for (const path of paths) {
      const response = await fetch(pool.url + path, { headers: { cookie } });
      expect([path, response.status]).toEqual([path, 404]);
      expect(await response.text()).toContain("There is no such page</h1>");
    }
    expect((await fetch(`${pool.url}/batches/1`, { headers: { cookie } })).status).toBe(200);
  }
});

test("no password is asked for or taken at another computer's address without HTTPS", async () => {
  const headers = { "x-forwarded-host": "pool.example.edu" };
  const body = JSON.stringify({ name: "amara", password: PASSWORD, label: "test" });
  const signIn = (more) =>
    fetch(`${pool.url}/api/sign-in/token`, { method: "POST", body, headers: { ...headers, ...more } });
  expect([(await signIn()).status, (await signIn({ "x-forwarded-proto": "https" })).status]).toEqual([403, 200]);
  const page = await (await fetch(`${pool.url}/sign-in`, { headers })).text();
  expect(page).toContain("does not use HTTPS");
  expect(page).not.toContain('type="password"');
});

test("secrets reach jobs but no admin or backup, and a restore without their key says what to enter again", async () => {
  const { token } = await pool.user("dana");
  await pool.agent("pc");
  const env = { LAB: "soil", AWS_SECRET_ACCESS_KEY: "cloud-secret", HF_TOKEN: "hub-secret" };
  const job = bashJob(
    'echo "$LAB $AWS_SECRET_ACCESS_KEY ${HF_TOKEN^^} ${1^^}"',
    "getenv = *, HF_TOKEN\narguments = $ENV(HF_TOKEN)",
  );
  const cwd = pool.project({ ...job, "w.dag": "JOB a job.sub" });
  for (const file of ["job.sub", "w.dag"]) {
    const { stderr } = await pool.cli(["submit", file, "--wait"], { cwd, token, env });
    expect(stderr).toMatch(/AWS_SECRET_ACCESS_KEY.* not sent/);
    expect(textIn(cwd, "out.0")).toBe("soil  HUB-SECRET HUB-SECRET\n");
    rmSync(join(cwd, "out.0"));
  }
  await pool.ok(["submit", "job.sub", "--append", "hold = true"], { cwd, token, env });
  await pool.api.call("setSite", SSH_SITE.request);
  const shown = await Promise.all([1, 2, 3].map((batch) => pool.api.call("copyBatch", { batch })));
  await pool.ok(["backup", "pool.tar"]);
  const stored = JSON.stringify(shown) + (await backupText(join(pool.folder, "pool.tar")));
  expect(stored).toContain("soil");
  const keyFile = join(pool.data, "secret.key");
  for (const secret of ["cloud-secret", "hub-secret", SSH_SITE.telltale, textIn(keyFile).trim()])
    expect(stored).not.toContain(secret);
  expect(statSync(keyFile).mode & 0o777).toBe(0o600);

  const data = join(pool.folder, "restored");
  const { code, stderr } = await pool.cli(["restore", "pool.tar", "--data", data]);
  expect([code, existsSync(join(data, "secret.key"))]).toEqual([0, false]);
  expect(stderr).toMatch(/must be entered again:\n.*HF_TOKEN in batch 4.*\n.*ssh key of the site hpc.*\n$/);
  const withRestored = async (flags, use) => {
    const portal = pool.spawn([...SERVE, "--data", data, "--port", "0", "--no-local-agent", ...flags]);
    const [, url] = await portal.says(/running at (\S+)\n/);
    await use(new Client({ url, token: pool.token }));
    await portal.kill();
  };
  await withRestored([], async (api) => {
    expect((await api.call("getBatch", { batch: 1 })).counts.succeeded).toBe(1);
    expect(await api.call("setSite", { site: "hpc", isEnabled: true, maxPilots: 0 })).toMatchObject({
      secrets: [],
      troubles: [{ action: expect.stringContaining("Enter it again") }],
    });
  });
  await withRestored(["--secret-key-file", keyFile], async (api) => {
    expect(await api.call("getSite", { site: "hpc" })).toMatchObject({ secrets: ["sshKey"], troubles: [] });
  });
});

test("a change that names an old etag is refused and changes nothing, and one that names none is taken", async () => {
  const call = (name, request = {}) => pool.api.call(name, request);
  await call("setRoom", { room: "shared", etag: null });
  await expect(call("setRoom", { room: "shared", etag: null })).rejects.toThrow("the room shared already exists");
  await call("setSite", { ...SSH_SITE.request, site: "cluster" });
  await call("createUser", { name: "shared" });
  await call("setShare", { user: "shared", factor: 5 });
  const machine = "shared-pc";
  await pool.agent(machine, { room: "shared" });
  const contents = (title) => ({ definition: { ...ECHO, title }, sharing: { everyone: true, groups: [], users: [] } });
  const { id: application } = await call("createApplication", contents("First"));
  const listed = (name, list, key) => async () => (await call(name))[list].find((each) => each[key] === "shared");
  const records = {
    setRoom: [listed("listRooms", "rooms", "name"), (maxCores) => ({ room: "shared", options: { maxCores } })],
    setTimetable: [
      () => call("getTimetable", { room: "shared" }),
      (rebootMinute) => ({ room: "shared", rebootMinute }),
    ],
    setSite: [() => call("getSite", { site: "cluster" }), (maxPilots) => ({ site: "cluster", maxPilots })],
    setRules: [() => call("getRules"), (wakesPerMinute) => ({ wakesPerMinute })],
    setShare: [listed("listShares", "shares", "user"), (maxCores) => ({ user: "shared", maxCores })],
    setUser: [listed("listUsers", "users", "name"), (number) => ({ user: "shared", email: `${number}@example.edu` })],
    setMachine: [
      () => call("getMachine", { machine }),
      (number) => ({ machine, admin: "draining", reason: `${number}` }),
    ],
    replaceApplication: [
      () => call("getApplication", { application }),
      (number) => ({ application, ...contents(`${number}`) }),
    ],
  };
  const etags = () => Promise.all(Object.values(records).map(async ([read]) => (await read()).etag));

  for (const [name, [read, change]] of Object.entries(records)) {
    const { etag } = await read();
    const rivals = await Promise.allSettled([1, 2].map((number) => call(name, { ...change(number), etag })));
    expect(rivals.map(({ reason }) => reason?.code).sort(), name).toEqual(["conflict", undefined]);
    const newer = (await read()).etag;
    await expect(call(name, { ...change(3), etag }), name).rejects.toThrow("somebody has changed");
    expect((await read()).etag, name).toBe(newer);
    await call(name, change(3));
    expect((await read()).etag, name).not.toBe(newer);
  }
  const before = await etags();
  await pool.portal.kill();
  await pool.serve();
  expect(await etags()).toEqual(before);

  const names = ["a", "b", "c", "d"];
  await Promise.all(names.map((name) => pool.ok(["group", "set", name])));
  expect((await call("getRules")).groups.map(({ name }) => name).sort()).toEqual(names);
});

test("a PC's name is refused to another room's token, and a wiped PC comes back under it with an audit entry", async () => {
  const first = await pool.agent("wiped");
  await first.kill();
  rmSync(first.folder, { recursive: true });
  await expect(pool.agent("wiped", { room: "elsewhere" })).rejects.toThrow("it is in another room");
  rmSync(first.folder, { recursive: true });
  await pool.agent("wiped");
  const { entries } = await pool.api.call("listAudits", { target: "machine wiped" });
  expect(entries).toMatchObject([{ admin: "admin", action: "enrolMachineAgain" }]);
});

test.skipIf(lacks("bwrap"))(
  "a file that an agent hides, as the local one does the pool's key, is closed to jobs (needs bwrap)",
  async () => {
    const shared = pool.project({ "secret.key": "the key", open: "open" });
    chmodSync(shared, 0o755);
    await pool.agent("hiding", { args: ["--share", shared, "--hide", join(shared, "secret.key")] });
    const { cwd } = await pool.run(bashJob(`cat ${shared}/*; true`, 'requirements = Machine == "hiding"'));
    expect(textIn(cwd, "out.0")).toBe("open");
  },
);
