import { expect, test } from "vitest";
import * as engine from "../index";
import { pc, poolOf } from "../testing/story";

const campus = () =>
  poolOf(pc("lab-1", { cpus: 2 }), pc("lab-2", { cpus: 2 }))
    .room({ name: "library", usualTimeZone: "UTC" })
    .addTo("library", pc("lib-1"), pc("lib-2", { Floor: 2 }));
const namesOf = (machines) => machines.map(({ record }) => record.name);
const states = ({ pool }) => [...pool.machines.values()].map(({ record }) => record.admin);
const consequences = ({ pool, now }, change) =>
  engine.consequencesOf(pool, change, engine.chooseMachines(pool, change, now), now);

test.each([
  [{}, ["lab-1", "lab-2", "lib-1", "lib-2"]],
  [{ room: "library" }, ["lib-1", "lib-2"]],
  [{ search: "B-2", room: "lab" }, ["lab-2"]],
  [{ status: "draining" }, ["lib-1"]],
  [{ status: "free", room: "library" }, ["lib-2"]],
  [{ constraint: "Floor == 2 || Cpus > 1" }, ["lab-1", "lab-2", "lib-2"]],
  [{ names: ["lab-1", "lab-1"] }, ["lab-1"]],
  [{ names: [] }, []],
])("the filter %j chooses %j", (filter, names) => {
  const story = campus().do(engine.onSetMachine, { name: "lib-1", admin: "draining" });
  expect(namesOf(engine.chooseMachines(story.pool, { action: "disable", filter }, story.now).changing)).toEqual(names);
});

test("draining a room lets its jobs finish, leaves a disabled PC as it is, and outlasts a restart", () => {
  const story = campus()
    .do(engine.onSetMachine, { name: "lab-2", admin: "disabled", reason: "No fan" })
    .submit('requirements = Room == "lab"\nqueue 3');
  const change = { action: "drain", filter: { room: "lab" }, reason: "New image" };
  expect(consequences(story, change)).toEqual([
    "2 running jobs of amara will be left to finish.",
    "No machine will be left that can start some or all of the jobs of batch 1 (amara).",
    "The room lab will have no machine that takes jobs.",
    "1 machine is left alone, being already draining or disabled.",
  ]);
  story.do(engine.onChangeMachines, change);
  expect(story.ordered("vacate")).toEqual([]);
  expect(engine.summariseRooms(story.pool, story.now)[0].machines).toMatchObject([
    { status: "working", admin: "draining", adminReason: "New image" },
    { admin: "disabled", adminReason: "No fan" },
  ]);
  expect(states(story.restart())).toEqual(["draining", "disabled", "enabled", "enabled"]);
});

test("a move says which jobs the other room would stop, and then stops just so many", () => {
  const story = campus()
    .submit("request_cpus = 2\nqueue 3")
    .room({ name: "library", options: { maxCores: 1 } });
  const change = { action: "move", filter: { room: "lab" }, room: "library" };
  expect(consequences(story, change).slice(0, 2)).toEqual([
    expect.stringMatching(/^2 running jobs of amara will be stopped, since the room library does not allow/),
    expect.stringContaining("jobs of batch 1 (amara)"),
  ]);
  expect(story.do(engine.onChangeMachines, change).ordered("vacate")).toHaveLength(2);
});

test("a move says when it takes machines out of a closure, or into one", () => {
  const story = campus();
  story.do(engine.onCloseRoom, { name: "lab", from: story.now, to: story.now + 3_600_000, reason: "Exams" });
  const moving = (name, room) => consequences(story, { action: "move", filter: { names: [name] }, room })[1];
  expect(moving("lab-1", "library")).toMatch(/^The closure of lab from .* does not apply to a machine that leaves it/);
  expect(moving("lib-1", "lab")).toMatch(/^The room lab is closed until .* UTC \(Exams\)\.$/);
});

test("only the PCs that a neighbour can reach are woken, and revoked ones leave the pool", () => {
  const story = poolOf(pc("a"), pc("b"), pc("far", { subnet: "10.0.2.0/24" }))
    .cutOff("b")
    .cutOff("far");
  expect(namesOf(story.do(engine.onChangeMachines, { action: "wake", filter: {} }).result.changing)).toEqual(["b"]);
  expect(story.ordered("wake")).toHaveLength(1);
  story.do(engine.onChangeMachines, { action: "revoke", filter: { status: "offline" } });
  expect(namesOf([...engine.memberMachines(story.pool).values()])).toEqual(["a", "b"]);
});

test.each([
  [{ action: "disable", filter: { names: ["lab-1", "lab-9"] } }, "There is no machine lab-9."],
  [{ action: "disable", filter: { room: "labs" } }, "There is no room labs. Did you mean"],
  [{ action: "disable", filter: { constraint: "Cpus >" } }, "The constraint cannot be read"],
  [{ action: "disable", filter: {}, room: "lab" }, "Only a move takes a room"],
  [{ action: "move", filter: {} }, "Name the room"],
])("%j is refused, and changes no machine", (change, message) => {
  const story = campus();
  expect(() => story.do(engine.onChangeMachines, change)).toThrow(message);
  expect(states(story)).toEqual(Array(4).fill("enabled"));
});
