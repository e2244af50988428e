import { expect, test } from "vitest";
import { UNSENSED } from "@/lib/model";
import * as engine from "../index";
import { pc, poolOf } from "../testing/story";

const AWAY = { ...UNSENSED, keyboardIdleSeconds: 3_600, consoleIdleSeconds: 3_600 };
const sense = (story, name, senses) =>
  story.do(engine.onSense, { ...story.sender(name), senses: { ...AWAY, ...senses } });
const why = (story, name) => engine.explainMachine(story.pool, story.pool.machines.get(name), story.now).summary;

test.each([
  [{}, "free", "It is free, and no job is waiting."],
  [{ signedInUsers: 1 }, "owner", "Somebody is signed in."],
  [{ isPaused: true }, "owner", "Its owner has paused it."],
  [{ keyboardIdleSeconds: 120 }, "closed", "It was used 2 min 0 s ago, and the room waits 5 minutes."],
  [{ ownerLoad: 1.5 }, "closed", "Its owner's programs are using 1.5 cores, and the room allows 0.3."],
  [{ onBattery: true }, "closed", "It is on battery."],
  [{ fault: "no display" }, "faulty", "A sensor has failed: no display."],
])("a classroom PC that senses %j is %s", (senses, status, summary) => {
  const story = sense(poolOf(pc("a")).room({ preset: "classroom" }), "a", senses);
  expect([engine.summariseRooms(story.pool, story.now)[0].machines[0].status, why(story, "a")]).toEqual([
    status,
    summary,
  ]);
});

test("a weekly schedule closes a room on its own days, until plain hours replace it", () => {
  const schedule = [
    { day: 1, from: 11 * 60, to: 12 * 60 + 30 },
    { day: 2, from: 0, to: 1_440 },
  ];
  const story = sense(poolOf(pc("a")).room({ preset: "night", options: { schedule } }), "a", {}).submit("queue 1");
  expect([story.running, why(story, "a")]).toEqual([{}, "It is within the room's office hours."]);
  expect(story.pass(30 * 60).running).toEqual({ "1.0": "a" });
  expect(story.room({ options: { days: [6] } }).result.policy.options.schedule).toBeNull();
});

test("a policy is tried on the room's machines without being set", () => {
  const story = poolOf(pc("a"), pc("b"), pc("c")).cutOff("c");
  sense(sense(story, "a", {}), "b", { signedInUsers: 1 });
  const tried = (change) =>
    engine.tryPolicy(story.pool, { name: "lab", ...change }, story.now).map(({ starts }) => starts);
  expect(tried({ preset: "classroom" })).toEqual(["yes", "no", "unknown"]);
  expect(tried({ options: { users: ["amara"] } })).toEqual(["some", "some", "unknown"]);
  expect(story.pool.rooms.get("lab").policy.preset).toBe("dedicated");
});

test("a machine that is moved takes its new room's policy, and the empty room can go", () => {
  const story = poolOf(pc("a"))
    .room({ options: { users: ["bo"] } })
    .submit("queue 1")
    .room({ name: "open", usualTimeZone: "UTC" });
  expect(story.why("1.0").summary).toContain("their rooms are kept for other users");
  expect(() => story.do(engine.onRemoveRoom, { name: "lab" })).toThrow("still has 1 machine");
  expect(story.do(engine.onSetMachine, { name: "a", room: "open" }).running).toEqual({ "1.0": "a" });
  story.do(engine.onRemoveRoom, { name: "lab" }).restart();
  expect(engine.summariseRooms(story.pool, story.now).map(({ name }) => name)).toEqual(["open"]);
  expect(() => story.add(pc("b"))).toThrow("used up or expired");
});

test("the census counts each core once, and machines with one trouble are one concern", () => {
  const story = poolOf(pc("a", { cpus: 4 }), pc("b"), pc("c"))
    .cutOff("b")
    .cutOff("c")
    .submit("queue 3");
  expect(engine.countPool(story.pool, story.now)).toMatchObject({
    cores: { working: 3, free: 1, offline: 2 },
    coresByUser: [{ user: "amara", cores: 3 }],
  });
  expect(engine.findConcerns(story.pool, story.now)).toEqual([]);
  expect(engine.findConcerns(story.pool, story.pass(4 * 86_400).now)).toMatchObject([
    { cause: "It has been offline for over three days", machines: ["b", "c"] },
  ]);
});

test("an edit of several jobs that one of them cannot take changes none", () => {
  const many = Object.fromEntries(Array.from({ length: 100 }, (_, number) => [`A${number}`, "1"]));
  const story = poolOf()
    .submit("queue 3")
    .do(engine.onEdit, { target: { batchId: 1, index: 2 }, attributes: many });
  expect(() =>
    story.do(engine.onEdit, { target: { batchId: 1, indices: [0, 2] }, attributes: { JobPrio: "5" } }),
  ).toThrow("At most 100");
  expect(story.pass(1).job("1.0")).toBeUndefined();
});

test("the trial of a policy does not count a machine that is disabled, draining or full", () => {
  const story = poolOf(pc("a"), pc("b"), pc("c"), pc("d"))
    .do(engine.onSetMachine, { name: "a", admin: "disabled", reason: "No fan" })
    .submit('requirements = Machine != "d"\nqueue 2')
    .do(engine.onSetMachine, { name: "b", admin: "draining" });
  expect(engine.tryPolicy(story.pool, { name: "lab" }, story.now)).toMatchObject([
    { starts: "no", reason: "An admin has disabled it: No fan." },
    { starts: "no", reason: "An admin is draining it." },
    { starts: "yes", isFull: true },
    { starts: "yes", isFull: false },
  ]);
});

test("the totals count the jobs that run and their cores at one moment, on a machine that is cut off too", () => {
  const story = poolOf(pc("a", { cpus: 4 }), pc("b", { cpus: 2 }))
    .submit("queue 10")
    .cutOff("b");
  expect(engine.totalsOf(story.pool)).toEqual({ cores: 6, coresInUse: 6, jobsRunning: 6, jobsQueued: 4 });
  story.do(engine.onRevoke, { name: "b" });
  expect(engine.totalsOf(story.pool)).toEqual({ cores: 4, coresInUse: 4, jobsRunning: 4, jobsQueued: 6 });
});
