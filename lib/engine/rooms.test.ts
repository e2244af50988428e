import { expect, test } from "vitest";
import { onProgress } from "./commands/progress";
import { onSetMachine } from "./commands/set-machine";
import { onSetRules, onSetShare } from "./commands/set-rules";
import { onUpdateRoom } from "./commands/update-room";
import { pc, poolOf } from "./testing/story";

test("a room that is kept to a group follows its members, and tells its agents", () => {
  const pool = poolOf(pc("a")).do(onSetRules, { groups: [{ name: "physics", weight: 1, maxCores: null }] });
  expect(() => pool.room({ options: { groups: ["fysics"] } })).toThrow("There is no group fysics");
  expect(pool.room({ options: { groups: ["physics"] } }).submit("queue").running).toEqual({});
  expect(pool.do(onSetShare, { user: "amara", group: "physics" }).running).toEqual({ "1.0": "a" });
  expect(pool.ordered("room").at(-1).room.members).toEqual(["amara"]);
});

test("a machine's RANK evicts only as many jobs as the preferred one needs, and that one gets the cores", () => {
  const pool = poolOf(pc("a", { cpus: 3 }), pc("b", { cpus: 3 }))
    .room({ rank: 'TARGET.Owner == "bo"' })
    .submit("queue 20");
  pool.do(onSetShare, { user: "bo", factor: 1e9 }).submit("queue", { owner: "bo" }).pass(5).pass(5);
  expect(pool.ordered("vacate")).toMatchObject([{ id: "1.2.1", to: "a" }]);
  expect(pool.end("1.2", { kind: "evicted", reason: "RANK" }).running["2.0"]).toBe("a");
  expect(pool.pass(5).ordered("vacate")).toHaveLength(1);
});

test("a job of equal rank evicts nothing", () => {
  expect(poolOf(pc("a")).room({ rank: "TARGET.RequestCpus" }).submit("queue 2").pass(5).ordered("vacate")).toEqual([]);
});

test("an update is offered to a room's agents, and to those that connect later", () => {
  const pool = poolOf(pc("a"), pc("b")).cutOff("b").do(onUpdateRoom, { name: "lab", hash: "new" });
  expect(pool.restart().hello("b").ordered("update")).toMatchObject([
    { to: "a", hash: "new" },
    { to: "b", hash: "new" },
  ]);
});

test("a HIBERNATE that names no state is refused", () => {
  expect(() => poolOf().room({ hibernate: '"RMA"' })).toThrow(
    'The HIBERNATE expression cannot be used: expected "RAM", "DISK" or "NONE"',
  );
});

const vacated = (pool) => pool.ordered("vacate").map(({ id }) => id);

test("a switch to background evicts all but the oldest job that fits on its one core, and asks each once", () => {
  const pool = poolOf(pc("a", { cpus: 4 })).submit("request_cpus = 2\nqueue");
  pool.pass(1).submit("queue").pass(1).submit("queue").room({ preset: "background" }).room({ timeZone: "Asia/Tokyo" });
  expect(vacated(pool)).toEqual(["1.0.1", "3.0.1"]);
  expect(pool.ordered("vacate")[0].reason).toBe("The room now gives jobs only 1 core of each machine");
});

test("the cores of a user who is shut out count as freed, and a job that is only sending its results is left alone", () => {
  const pool = poolOf(pc("a", { cpus: 4 })).submit("queue 2", { owner: "bo" });
  pool.pass(1).submit("queue 2").start("1.1").report(onProgress, "1.1", { phase: "uploading" });
  pool.room({ options: { users: ["amara"], maxCores: 2 } });
  expect(pool.ordered("vacate")).toMatchObject([{ id: "1.0.1", reason: "The room no longer takes the jobs of bo" }]);
});

test("a user who leaves a room's group, or whose machine moves to another room, is evicted", () => {
  const pool = poolOf(pc("a")).do(onSetRules, { groups: [{ name: "physics", weight: 1, maxCores: null }] });
  pool
    .do(onSetShare, { user: "amara", group: "physics" })
    .room({ options: { groups: ["physics"] } })
    .submit("queue");
  expect(vacated(pool.do(onSetShare, { user: "amara", group: null }))).toEqual(["1.0.1"]);

  const moved = poolOf(pc("a", { cpus: 2 }))
    .submit("queue 2")
    .room({ name: "quiet", preset: "background" });
  expect(vacated(moved.do(onSetMachine, { name: "a", room: "quiet" }))).toEqual(["1.1.1"]);
});

test("a machine that was cut off when its room changed is told when it is back, by a restarted portal too", () => {
  const attempts = ["1.0.1", "1.1.1"].map((id) => ({ id, phase: "running" }));
  const pool = poolOf(pc("a", { cpus: 2 }))
    .submit("queue 2")
    .cutOff("a")
    .room({ preset: "background" });
  expect(vacated(pool)).toEqual([]);
  expect(vacated(pool.hello("a", attempts).restart().hello("a", attempts))).toEqual(["1.1.1", "1.1.1"]);
});

test("a job that has ended while its machine was cut off does not count against the limit", () => {
  const pool = poolOf(pc("a", { cpus: 2 }))
    .submit("queue 2")
    .cutOff("a")
    .room({ preset: "background" });
  const attempts = [
    { id: "1.0.1", phase: "ended" },
    { id: "1.1.1", phase: "running" },
  ];
  expect(vacated(pool.hello("a", attempts))).toEqual([]);
});

test("a gang is kept before an older job, and a START of the admin's own replaces the limits", () => {
  const busy = () =>
    poolOf(pc("a", { cpus: 2 }))
      .submit("queue")
      .pass(1)
      .submit("universe = parallel\nmachine_count = 1\nqueue");
  expect(vacated(busy().room({ options: { maxCores: 1 } }))).toEqual(["1.0.1"]);
  expect(vacated(busy().room({ start: "true", options: { maxCores: 1, users: ["bo"] } }))).toEqual([]);
});
