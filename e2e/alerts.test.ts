import { once } from "node:events";
import { readdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { ownPool } from "./testing/fixtures";
import { startMailServer } from "./testing/mail";
import { backupText } from "./testing/secrets";

const TELLTALE = "T0KEN-OF-THE-HOOK";
const A_DAY_LATER = `--import=data:text/javascript,${encodeURIComponent("const { now } = Date; Date.now = () => now() + 86_400_000;")}`;

const inSixHours = () => new Date(Date.now() + 6 * 3_600_000).toISOString().slice(11, 16);

async function startWebhook() {
  const posts = [];
  const server = createServer((request, response) =>
    json(request).then((body) => response.end(String(posts.push(body)))),
  );
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  return { posts, url: `http://127.0.0.1:${server.address().port}/${TELLTALE}` };
}

test("an admin hears of each trouble once, across a restart too, and a scheduled backup is made up and restores", async () => {
  const [smtp, webhook] = await Promise.all([startMailServer(), startWebhook()]);
  const env = { GLEANER_SMTP_URL: smtp.url, TZ: "UTC" };
  const pool = await ownPool({ env });
  const heard = () => webhook.posts.flatMap(({ troubles }) => troubles.map(({ id }) => id));
  const troubles = async () => (await pool.api.call("getAlerts", {})).troubles;
  // Any change makes the portal tell at once, which saves waiting for its timer.
  const toldOf = (id) =>
    expect
      .poll(async () => (await pool.api.call("setAlerts", {})).troubles.find((each) => each.id === id)?.toldTo.length)
      .toBe(2);
  const backups = () => pool.api.call("getBackups", {});
  async function backUp() {
    await pool.api.call("startBackup", {});
    await expect.poll(async () => (await backups()).isRunning).toBe(false);
  }

  await pool.api.call("setAlerts", { darkMinutes: 0, diskPercent: null });
  await pool.ok(["alerts", "set", "--email", "desk@example.edu", "--webhook"], { input: `${webhook.url}\n` });
  expect(await pool.ok(["alerts", "test"])).toMatch(/^Sent to desk@example.edu.\nSent to the webhook at 127\S+\n$/);
  expect(webhook.posts).toMatchObject([{ isTest: true, text: expect.stringContaining("This is a test") }]);

  await (await pool.agent("pc")).kill();
  await toldOf("room-dark:lab");
  expect(smtp.mails[1].body).toMatch(/^Subject: Gleaner on \S+\s+The\s+room\s+lab\s+has\s+gone\s+dark/m);
  await (await pool.api.open("takeBackup", {})).arrayBuffer();
  await expect.poll(async () => (await backups()).latestAt).not.toBeNull();
  const folder = join(pool.data, "backups");
  writeFileSync(folder, "A file is in the way.");
  await backUp();
  await toldOf("backup-failed");

  await pool.ok(["backup-schedule", "--at", inSixHours(), "--keep", "1"]);
  await pool.portal.kill();
  rmSync(folder);
  env.NODE_OPTIONS = A_DAY_LATER;
  await pool.serve();
  await expect.poll(async () => (await troubles()).map(({ id }) => id)).toEqual(["room-dark:lab"]);
  expect(heard()).toEqual(["room-dark:lab", "backup-failed"]);
  const [missed] = (await backups()).files;

  const agent = await pool.agent("pc");
  expect(await troubles()).toEqual([]);
  await agent.kill();
  await toldOf("room-dark:lab");
  expect([heard(), smtp.mails.length]).toEqual([["room-dark:lab", "backup-failed", "room-dark:lab"], 4]);

  // Backups are named by their second.
  await expect.poll(() => Date.now() + 86_400_000).toBeGreaterThan(Date.parse(missed.takenAt) + 1_000);
  await backUp();
  expect(readdirSync(folder)).not.toContain(missed.name);
  const file = join(folder, readdirSync(folder)[0]);
  expect([readdirSync(folder).length, statSync(file).mode & 0o777]).toEqual([1, 0o600]);

  const restored = await pool.cli(["restore", file, "--data", join(pool.folder, "restored")]);
  expect(restored).toMatchObject({ code: 0, stderr: expect.stringContaining("The address of the webhook at 127") });
  const shown = await Promise.all(["getAlerts", "listAudits"].map((name) => pool.api.call(name, {})));
  expect(JSON.stringify(shown) + pool.portal.stderr + (await backupText(file))).not.toContain(TELLTALE);
});
