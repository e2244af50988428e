import { once } from "node:events";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { json } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { onCloseRoom, onSetMachine } from "@/lib/engine";
import { pc, poolOf } from "@/lib/engine/testing/story";
import { USUAL_ALERT_LIMITS } from "@/lib/model";
import { Cipher } from "../secrets/cipher";
import { Alerts } from ".";
import { messageAbout } from "./message";
import { findTroubles } from "./troubles";
import { bodyFor, checkWebhook, WHOSE_WEBHOOK } from "./webhook";

const HOUR = 3_600_000;
const backedUp = (at) => ({ schedule: null, dueAfter: at, triedAt: 0, latestAt: at, firstSeenAt: at, fault: null });

function troublesOf({ pool, now }, { known = [], ...facts } = {}) {
  const usual = { disks: [], certificates: [], backups: backedUp(now), limits: USUAL_ALERT_LIMITS };
  return findTroubles({ pool, now, ...usual, ...facts, known: new Set(known) }).map(({ id }) => id);
}

test("a room is dark when its last PC has been gone for half an hour, and until one is back", () => {
  const story = poolOf(pc("a"), pc("b")).cutOff("a").pass(3_600);
  expect(troublesOf(story)).toEqual([]);
  expect(troublesOf(story.cutOff("b").pass(1_700))).toEqual([]);
  expect(troublesOf(story.pass(100))).toEqual(["room-dark:lab"]);
  expect(troublesOf(story, { limits: { ...USUAL_ALERT_LIMITS, ignoredRooms: ["lab"] } })).toEqual([]);

  story.restart();
  expect(troublesOf(story)).toEqual([]);
  expect(troublesOf(story, { known: ["room-dark:lab"] })).toEqual(["room-dark:lab"]);
  expect(troublesOf(story.hello("a"), { known: ["room-dark:lab"] })).toEqual([]);
});

test("PCs that sleep, that are out of use, or whose room is closed are no trouble", () => {
  const asleep = poolOf(pc("a"), pc("b")).drowse("a").cutOff("b").pass(86_400);
  expect([asleep.whose("asleep"), troublesOf(asleep)]).toEqual([["a"], []]);

  for (const admin of ["disabled", "draining"])
    expect(troublesOf(poolOf(pc("a")).do(onSetMachine, { name: "a", admin }).cutOff("a").pass(86_400))).toEqual([]);

  const exams = poolOf(pc("a"));
  exams.do(onCloseRoom, { name: "lab", from: exams.now, to: exams.now + 48 * HOUR, reason: null });
  expect(troublesOf(exams.cutOff("a").pass(86_400))).toEqual([]);
  expect(troublesOf(exams.pass(86_400).pass(600))).toEqual([]);
  expect(troublesOf(exams.pass(1_800))).toEqual(["room-dark:lab"]);

  // Stories begin on a Monday at noon, and this room opens on Tuesday at eight.
  const shut = poolOf(pc("a")).timetable("lab", { openingHours: [{ day: 2, from: 480, to: 1_080 }] });
  expect(troublesOf(shut.cutOff("a").pass(20 * 3_600 + 600))).toEqual([]);
  expect(troublesOf(shut.pass(1_200))).toEqual(["room-dark:lab"]);
});

test("a disk that hovers at its limit is one trouble", () => {
  const story = poolOf();
  const at = (usedBytes, known) =>
    troublesOf(story, { known, disks: [{ use: "data", folder: "/data", usedBytes, freeBytes: 100 - usedBytes }] });
  const known = ["disk-filling:data"];
  expect([at(89), at(90), at(89, known), at(86, known)]).toEqual([[], known, known, []]);
});

test("a backup is overdue after eight days, or hours after its schedule, unless it is known to have failed", () => {
  const story = poolOf().pass(48 * 3_600);
  const after = (hours, rest) => troublesOf(story, { backups: { ...backedUp(story.now - hours * HOUR), ...rest } });
  const schedule = { days: [0, 1, 2, 3, 4, 5, 6], time: "02:00", keep: 1 };
  expect([after(8 * 24), after(8 * 24 + 1)]).toEqual([[], ["backup-overdue"]]);
  expect([after(5, { schedule }), after(31, { schedule })]).toEqual([[], ["backup-overdue"]]);
  expect(after(999, { fault: "No room." })).toEqual(["backup-failed"]);
  expect(after(1, { fault: "A file is lost.", lacksFiles: true })).toEqual(["backup-failed:lost-files"]);
});

test("a delivery that fails is tried again at growing intervals, and then never repeated", async () => {
  const posts = [];
  const server = createServer(async (request, response) => {
    posts.push(await json(request));
    response.writeHead([500, 302][posts.length - 1] ?? 200, { location: "/sign-in" }).end();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  const story = poolOf(pc("a")).cutOff("a").pass(3_600);
  const cipher = new Cipher("key");
  const alerts = new Alerts({
    loop: story,
    cipher,
    store: { savePortalRecord() {} },
    backups: { state: backedUp(story.now), folder: { path: tmpdir() } },
    dataFolder: tmpdir(),
    log: { warn() {} },
  });
  const address = cipher.encrypt(`http://127.0.0.1:${server.address().port}/hook`, WHOSE_WEBHOOK);
  const limits = { ...USUAL_ALERT_LIMITS, diskPercent: null };
  await alerts.change({ emails: [], webhook: { host: "here", address }, limits });

  const counts = [];
  for (const seconds of [0, 29, 30, 89, 90, 9_000]) {
    await alerts.look(story.now + seconds * 1000);
    await alerts.tell(story.now + seconds * 1000);
    counts.push([posts.length, ...alerts.failedDeliveries().map(({ fault }) => fault.slice(-4))].join(" "));
  }
  expect(counts).toEqual(["1 500.", "1 500.", "2 302.", "2 302.", "3", "3"]);
});

test("Teams gets a card, and other chats a text in which nothing can mention anybody", () => {
  const message = messageAbout([{ id: "x", cause: "It says <!channel>. More.", action: "Look.", since: 0 }]);
  expect(bodyFor(new URL("https://hooks.slack.com/services/x"), message).text).toMatch(
    /: It says &lt;!channel&gt;\n\nIt says &lt;!channel&gt;\. More\. Look\.$/,
  );
  expect(bodyFor(new URL("https://prod-1.uksouth.logic.azure.com/workflows/x"), message)).toMatchObject({
    type: "message",
    attachments: [{ content: { type: "AdaptiveCard", body: [{}, { text: "It says <!channel>. More. Look." }] } }],
  });
});

test.each(["hooks.example.edu/SECRET", "http://hooks.example.edu/SECRET", "https://a:SECRET@hooks.example.edu"])(
  "the address %s is refused without being repeated",
  (address) => expect(() => checkWebhook(address)).toThrow(/^A webhook(?!.*SECRET)/),
);
