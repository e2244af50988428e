import { expect, test } from "vitest";
import { ClassAd } from "@/lib/classad";
import { UNSENSED } from "@/lib/model";
import { LocalPolicy } from "@/lib/policy";
import { toAgent } from "@/lib/protocol/agent";
import { onCloseRoom, onSetClosures } from "../commands/set-closures";
import { explainMachine } from "../explain/machine";
import { statusOf } from "../overview/status";
import { weekAhead } from "../placement/week-ahead";
import { pc, poolOf } from "../testing/story";

const HOUR = 3_600_000;
const DAY = 24 * HOUR;

/** From and to are in hours from now. */
const close = (pool, from, to, name = "lab") =>
  pool.do(onCloseRoom, { name, from: pool.now + from * HOUR, to: pool.now + to * HOUR, reason: "Exams" });

test("a room is cleared when it closes, says why, outlasts a restart, and works again afterwards", () => {
  const pool = poolOf(pc("a")).submit("queue").start("1.0");
  close(pool, 1, 3).wait(55);
  expect(pool.ordered("vacate")).toEqual([]);
  pool.wait(10);
  expect(pool.ordered("vacate")).toMatchObject([
    { id: "1.0.1", reason: expect.stringMatching(/^The room is closed until .* UTC \(Exams\)$/) },
  ]);
  pool.end("1.0", { kind: "evicted", reason: "closed" }).restart().hello("a").wait(5);
  expect(pool.running).toEqual({});
  expect(pool.why("1.0").summary).toMatch(
    /^Job 1.0 is waiting, because lab is closed until \w+ \d+ \w+ \d{4}, \d\d:\d\d UTC \(Exams\)\.$/,
  );
  const machine = pool.pool.machines.get("a");
  expect(explainMachine(pool.pool, machine, pool.now).summary).toContain("The room lab is closed until");
  expect(statusOf(machine, pool.pool.contextAt(pool.now))).toBe("closed");
  expect(pool.wait(115).running).toEqual({ "1.0": "a" });
  expect(pool.pool.rooms.get("lab").timetable.closures).toEqual([]);
});

test("closures keep their dates on the room's clock when its time zone is corrected, and one that has begun goes on", () => {
  const pool = close(poolOf(pc("a")), 0, 3);
  const { now } = pool;
  // New York's clocks go forward between these two midnights.
  pool.do(onCloseRoom, { name: "lab", from: Date.UTC(2040, 2, 10), to: Date.UTC(2040, 2, 13), reason: null });
  pool.room({ timeZone: "America/New_York" }).restart();
  expect(pool.pool.rooms.get("lab").timetable.closures).toMatchObject([
    { from: now, to: now + 8 * HOUR },
    { from: Date.UTC(2040, 2, 10, 5), to: Date.UTC(2040, 2, 13, 4) },
  ]);
});

test("no START of the admin's own, no StartAnywhere and no parallel job gets into a closed room", () => {
  const pool = poolOf(pc("a"), pc("b")).room({ start: "true", parallel: { accepts: true, overridesOwner: true } });
  close(pool, 0, 3)
    .submit("+StartAnywhere = true\nqueue")
    .submit("universe = parallel\nmachine_count = 2\nqueue")
    .wait(10);
  expect(pool.running).toEqual({});
  expect(pool.why("2.0").summary).toContain("lab is closed until");
  expect(pool.do(onSetClosures, { name: "lab", closures: [] }).pass(5).running).not.toEqual({});
});

test("a job that would not end before a closure goes to another room, and a short one still starts", () => {
  const pool = poolOf(pc("a", { KFlops: 4e6 }))
    .room({ name: "annex" })
    .addTo("annex", pc("b", { KFlops: 1e6 }));
  close(pool, 1, 120);
  expect(pool.submit("max_runtime = 36000\nqueue").running).toEqual({ "1.0": "b" });
  expect(pool.submit("max_runtime = 60\nqueue").running["2.0"]).toBe("a");
});

test("a job that can save its state is asked to do so before the room closes", () => {
  const pool = poolOf(pc("a")).submit("checkpoint_exit_code = 85\nqueue").start("1.0");
  expect(close(pool, 1, 3).wait(56).ordered("vacate")[0].reason).toMatch(
    /^The room closes at .*, so it was asked to save its state$/,
  );
});

test("the PCs of a closed room are not woken until it opens", () => {
  const pool = poolOf(pc("a"))
    .room({ options: { sleep: "suspend" } })
    .room({ name: "annex", start: "false" })
    .addTo("annex", pc("b"));
  close(pool.drowse("a"), 0, 2).submit("queue").wait(115);
  expect([pool.whose("asleep"), pool.ordered("wake")]).toEqual([["a"], []]);
  expect(pool.wait(6).ordered("wake")).not.toEqual([]);
});

test.each(["", "checkpoint_exit_code = 85\n"])(
  "a finish time allows for a closure of three weeks, which does not repeat: %j",
  (line) => {
    const pool = close(poolOf(pc("a")), 0, 21 * 24).submit(`${line}max_runtime = 600\nqueue 3`);
    expect((pool.finishTime(1).range.likely - pool.now) / DAY).toBeCloseTo(21, 0);
  },
);

test("the outlook marks the closed hours, and learns nothing from the people who come in them", () => {
  const pool = close(poolOf(pc("a")).room({ preset: "classroom" }), 0, 24).wait(60);
  const { hours, watchedHours } = weekAhead(pool.pool, "lab", 3_600, pool.now);
  expect(hours[1]).toMatchObject({ isClosed: true, chance: expect.closeTo(0), arrivalsPerHour: 0 });
  expect(hours[30]).toMatchObject({ isClosed: false, chance: 1 });
  expect(watchedHours).toBe(0);
});

test("closures that are backwards, over or overlapping are refused, and one with the same start replaces the other", () => {
  const pool = close(poolOf(), 24, 48);
  expect(() => close(pool, 5, 4)).toThrow("must end after it starts");
  expect(() => close(pool, -5, -4)).toThrow("would be over already");
  expect(() => close(pool, 30, 60)).toThrow("would overlap");
  expect(close(pool, 24, 72).result).toEqual([{ from: pool.now + DAY, to: pool.now + 3 * DAY, reason: "Exams" }]);
});

test.each([
  ["today's", ["select-outputs"], (room) => room, "The room is closed until"],
  ["the first release's", [], (room) => ({ ...room, closures: undefined }), "PREEMPT"],
])("%s agent keeps to a closure without the portal", (_, offered, understood, cause) => {
  const pool = poolOf(pc("a")).hello("a", [], { capabilities: { offered, unavailable: {} } });
  const { room } = toAgent.parse(close(pool, 1, 3).ordered("room").at(-1));
  const condition = {
    link: "online",
    sensed: { senses: UNSENSED, at: pool.now },
    admin: "enabled",
    free: pc("a").resources,
    attempts: 1,
  };
  const policy = new LocalPolicy(pc("a"), understood(room), "admin", () => condition);
  const stepAt = (hours) =>
    policy.stepFor(new ClassAd(), "Busy", pool.now, { nowSeconds: pool.now / 1000 + hours * 3_600 });
  expect([0.9, 1.1, 3.1].map(stepAt)).toEqual([
    undefined,
    { step: "vacate", cause: expect.stringContaining(cause) },
    undefined,
  ]);
});
