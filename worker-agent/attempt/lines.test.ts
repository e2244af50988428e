import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { FakeMachine } from "../testing/fake-machine";

vi.mock("../log");

/** The first of three jobs in a line is running, and the time stands still. */
async function lineOfThree() {
  const clock = vi.spyOn(performance, "now").mockReturnValue(0);
  onTestFinished(() => clock.mockRestore());
  const machine = new FakeMachine();
  const ids = [0, 1, 2].map(() => machine.launch({ line: "1.0.1" }));
  const kindsOf = (some) => Promise.all(some.map(async (id) => (await machine.endOf(id)).kind));
  return { machine, ids, clock, kindsOf, first: await machine.nextProgram() };
}

test("the jobs of a line run one at a time, and those that wait are listed for the portal", async () => {
  const { machine, ids, first, kindsOf } = await lineOfThree();
  expect(machine.supervisor.list().slice(1)).toEqual(ids.slice(1).map((id) => ({ id, phase: "staging" })));
  first.exit(1);
  (await machine.nextProgram()).exit();
  (await machine.nextProgram()).exit();
  expect(await kindsOf(ids)).toEqual(["exited", "exited", "exited"]);
  expect(machine.trace).toEqual(ids.flatMap(() => ["confine", "close"]));
});

test.each([
  ["evicts", { start: "false", preempt: "true" }],
  ["suspends", { suspend: "true", continue: "false" }],
])("when the policy %s the job that runs, those that wait are given back", async (_, expressions) => {
  const { machine, ids, kindsOf } = await lineOfThree();
  machine.setPolicy({ preset: "dedicated", ...expressions });
  expect(await kindsOf(ids.slice(1))).toEqual(["declined", "declined"]);
});

test("none starts once the policy would start no job", async () => {
  const { machine, ids, first, kindsOf } = await lineOfThree();
  machine.setPolicy({ preset: "dedicated", start: "false" });
  first.exit();
  expect(await kindsOf(ids)).toEqual(["exited", "declined", "declined"]);
});

test("they are given back when the one before takes over two seconds", async () => {
  const { ids, clock, first, kindsOf } = await lineOfThree();
  clock.mockReturnValue(2_001);
  expect(await kindsOf(ids.slice(1))).toEqual(["declined", "declined"]);
  first.exit();
  expect(await kindsOf(ids.slice(0, 1))).toEqual(["exited"]);
});

test("the portal can take back or kill one that waits, but cannot take back one that has started", async () => {
  const { machine, ids, first, kindsOf } = await lineOfThree();
  machine.tell({ type: "recall", id: ids[0] });
  machine.tell({ type: "recall", id: ids[1] });
  machine.tell({ type: "kill", id: ids[2] });
  first.exit();
  expect(await kindsOf(ids.slice(0, 2))).toEqual(["exited", "declined"]);
  expect(machine.supervisor.list().map(({ id }) => id)).toEqual(ids.slice(0, 2));
});

test("an input that was sent ahead is not fetched, unless it does not match its hash", async () => {
  const machine = new FakeMachine();
  const inputs = machine.store({ sound: "one", spoilt: "two" });
  machine.files.ahead.add({ hash: inputs[0].hash, content: btoa("one") });
  machine.files.ahead.add({ hash: inputs[1].hash, content: btoa("owt") });
  const download = vi.spyOn(machine.files.transfers, "download");
  machine.launch({ inputs });
  const { workspace } = await machine.nextProgram();
  expect(inputs.map(({ path }) => readFileSync(join(workspace.work, path), "utf8"))).toEqual(["one", "two"]);
  expect(download.mock.calls.map(([, hash]) => hash)).toEqual([inputs[1].hash]);
});
