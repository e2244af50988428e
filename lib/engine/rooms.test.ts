import { expect, test } from "vitest";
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
  expect(() => poolOf().room({ hibernate: '"RMA"' })).toThrow('hibernate: expected "RAM", "DISK" or "NONE"');
});
