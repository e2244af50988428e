// What the migrations make of rows that the first release's recording does not have, and the changelog's upgrade steps.

import { createHash } from "node:crypto";
import { on } from "node:events";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { brotliDecompressSync } from "node:zlib";
import { PGlite } from "@electric-sql/pglite";
import Papa from "papaparse";
import { expect, onTestFinished, test } from "vitest";
import WebSocket from "ws";
import { energyOf } from "@/lib/model";
import { bashJob } from "./testing/fixtures";
import { ROOT, textIn } from "./testing/folders";
import { startMailServer } from "./testing/mail";
import { AGENT, TestPool } from "./testing/pool";
import { succeed } from "./testing/running";
import { backupText, SSH_SITE } from "./testing/secrets";

const RELEASE = join(ROOT, "e2e", "releases", "0.1.0");
const TERMS = { busyWatts: 200, asleepWatts: 5, pricePerKWh: 0.25, carbonKgPerKWh: 0.2 };
const HOURS = { usefulHours: 1, evictedHours: 2, idleHours: 3, asleepHours: 4 };
const FEED = { url: "feed-secret", location: null, fault: null };
const OLD_TOKEN = "gleaner_api_old";

/** Gives the sessions' secret. */
async function addRows(folder) {
  const database = await PGlite.create(folder);
  const { secrets, access } = SSH_SITE.request;
  const variables = { LAB: "soil", HF_TOKEN: "hub-secret" };
  for (const [statement, ...values] of [
    [`UPDATE "Site" SET secrets = $1, settings = settings || $2`, secrets, { access }],
    [`UPDATE "Room" SET energy = $1, timetable = timetable || $2 WHERE name = 'library'`, TERMS, { feed: FEED }],
    [`INSERT INTO "Ledger" VALUES ('2020-01-01T00:00Z', 'library', 0, '', 1, 2, 3, 4)`],
    [
      `INSERT INTO "ApiToken" ("userName", label, "secretHash") VALUES ('researcher', 'cron', $1)`,
      createHash("sha256").update(OLD_TOKEN).digest("hex"),
    ],
    [
      `UPDATE "BatchTemplate" SET template = jsonb_insert(template || $1, '{groups,0,settings,0}', $2) WHERE "batchId" = 6`,
      { environment: variables },
      { key: "getenv", value: "true" },
    ],
    [
      `UPDATE "BatchTemplate" SET template = jsonb_insert(template, '{groups,0,settings,0}', $1) WHERE "batchId" = 1`,
      { key: "environment", value: '"DB_PASSWORD=typed-secret"' },
    ],
    ["ANALYZE"],
  ])
    await database.query(statement, values);
  const { rows } = await database.query('SELECT "sessionSecret" FROM "Portal"');
  await database.close();
  return rows[0].sessionSecret;
}

/** A pool with the first release's data folder, whose portal has yet to start. */
async function poolOfFirstRelease(options) {
  const pool = new TestPool(options);
  onTestFinished(() => pool.close());
  writeFileSync(join(pool.folder, "data.tar"), brotliDecompressSync(readFileSync(join(RELEASE, "data.tar.br"))));
  await succeed(["tar", "-xf", "data.tar"], { cwd: pool.folder });
  return pool;
}

test("an upgrade keeps past energy, gives old tokens an end and a reminder, and leaves no secret in the clear", async () => {
  const { url, mails } = await startMailServer();
  const pool = await poolOfFirstRelease({ env: { GLEANER_SMTP_URL: url, GLEANER_MAIL_DOMAIN: "example.edu" } });
  const database = join(pool.data, "database");
  const secrets = [await addRows(database), SSH_SITE.telltale, "hub-secret", "typed-secret", FEED.url];
  const filesWith = async (texts) =>
    (await pool.spawn(["grep", "-rlaF", ...texts.flatMap((text) => ["-e", text]), database]).ended).stdout;
  for (const secret of secrets) expect(await filesWith([secret])).not.toBe("");

  await pool.serve();

  expect(await filesWith(secrets)).toBe("");
  await pool.ok(["backup", "pool.tar"]);
  const backup = await backupText(join(pool.folder, "pool.tar"));
  expect(secrets.filter((secret) => backup.includes(secret))).toEqual([]);
  const withoutKey = await pool.cli(["restore", "pool.tar", "--data", "restored"]);
  expect(withoutKey.code).toBe(0);
  for (const name of ["hpc", "library", "--secret-key-file"])
    expect(withoutKey.stdout + withoutKey.stderr).toContain(name);

  await pool.api.call("setRoom", { room: "library", energy: { busyWatts: 900, pricePerKWh: 9 } });
  const { total } = await pool.api.call("getEnergy", { from: "2020-01-01", to: "2020-01-01" });
  for (const [name, value] of Object.entries(energyOf(HOURS, TERMS))) expect(total[name], name).toBeCloseTo(value, 9);

  expect(pool.token).toBe(JSON.parse(textIn(RELEASE, "pool.json")).token);
  expect((await pool.api.call("listTokens", {})).tokens).toMatchObject([{ label: "admin.token", expiresAt: null }]);
  const { code, stderr } = await pool.cli(["q"], { token: OLD_TOKEN });
  const [, day] = /^Your API token expires on (\S+)\. /.exec(stderr);
  expect([code, Math.ceil((Date.parse(day) - Date.now()) / 86_400_000)]).toEqual([0, expect.toBeOneOf([89, 90])]);
  await expect
    .poll(() => mails)
    .toEqual([{ to: "researcher@example.edu", body: expect.stringContaining(`cron: ${day}`) }]);

  await pool.portal.kill();
  await pool.serve();
  expect((await pool.api.call("getSite", { site: "hpc" })).secrets).toEqual(["sshKey"]);
  expect((await pool.api.call("getTimetable", { room: "library" })).feed.url).toBe(FEED.url);
  const launch = await greetAsOldAgent(pool)("launch");
  expect(launch.order.inherited).toEqual({ LAB: "soil", HF_TOKEN: "hub-secret" });
  expect(mails).toHaveLength(1);
});

test("the changelog's upgrade steps work on the first release's batches and machines", async () => {
  const pool = await poolOfFirstRelease();
  await pool.serve();

  const withArchive = await pool.submit({
    ...bashJob("true", "transfer_input_files = tools.tar.gz"),
    "tools.tar.gz": "",
  });
  expect(await pool.ok(["why", withArchive.id])).toContain("gleaner room update lab");
  await pool.ok(["room", "update", "lab"]);
  const { hash } = await greetAsOldAgent(pool)("update");
  expect(hash).toBe(createHash("sha256").update(readFileSync(AGENT[1])).digest("hex"));

  // Its name is free for new hardware once it has been revoked.
  await pool.ok(["revoke", "pc"]);
  await pool.agent("pc");
  await pool.ok(["wait", withArchive.id]);

  expect((await pool.cli(["rerun", "1", "--same-files", "--wait"])).stderr).toContain("| bad of the input, é");
  await pool.ok(["rerun", "2", "--node", "first", "--wait"]);
  const { jobs } = await pool.api.call("listJobs", {});
  const starts = Object.fromEntries(jobs.map(({ id, starts }) => [id, starts]));
  expect(starts).toMatchObject({ "1.0": 1, 1.1: 2, "3.0": 2, "4.0": 2 });

  await pool.ok(["fetch", "2", "--to", "results"]);
  const { data } = Papa.parse(textIn(pool.folder, "results", "jobs.csv").trim(), { header: true });
  const printed = data.map(({ folder }) =>
    textIn(
      pool.folder,
      "results",
      folder,
      readdirSync(join(pool.folder, "results", folder)).find((name) => name.startsWith("out.")),
    ),
  );
  expect(printed).toEqual(["first of the input, é\n", "second of the input, é\n"]);
});

/** Greets the portal as the release's agent did. The function that this gives waits for a message of one type. */
function greetAsOldAgent(pool) {
  const conversation = JSON.parse(textIn(RELEASE, "conversation.json"));
  const { path, authorization } = conversation.find(({ dial }) => dial).dial;
  const socket = new WebSocket(pool.url + path, { headers: { authorization } });
  onTestFinished(() => socket.terminate());
  const heard = on(socket, "message");
  socket.on("open", () => socket.send(JSON.stringify(conversation.find(({ agent }) => agent?.type === "hello").agent)));
  return async (type) => {
    for await (const [data] of heard) if (JSON.parse(data).type === type) return JSON.parse(data);
  };
}
