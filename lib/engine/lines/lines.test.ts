import { expect, test } from "vitest";
import { ALL_CAPABILITIES, shownCountsOf } from "@/lib/model";
import * as engine from "..";
import { exited, pc, poolOf } from "../testing/story";

const quickly = (runSeconds = 0.1) => exited(0, { usage: { runSeconds } });
const newPc = (name, more) => ({ ...pc(name, more), capabilities: ALL_CAPABILITIES.offered });

/** Eight jobs have succeeded, so job 1.8 has begun a line. */
function warmedUp({ machine = newPc("a"), lines = "queue 100", runSeconds = 0.1 } = {}) {
  const story = poolOf(machine).submit(lines);
  for (let index = 0; index < 8; index++) story.end(`1.${index}`, quickly(runSeconds));
  return story;
}
const waiting = (story) => [...story.pool.sentAhead.keys()];
const recalled = (story) => story.ordered("recall").map(({ id }) => id);
const tell = (story, command, id, message) => story.do(command, { ...story.sender("a"), id, ...message });
const giveBack = (story) =>
  waiting(story).forEach((id) => tell(story, engine.onAttemptEnded, id, { end: { kind: "declined", reason: "Back" } }));

test("a machine is sent 0.4 seconds of short jobs ahead, which take no core and are shown as queued", () => {
  const story = warmedUp();
  expect(waiting(story)).toEqual(["1.9.1", "1.10.1", "1.11.1", "1.12.1"].slice(0, waiting(story).length));
  expect(waiting(story).length).toBeGreaterThanOrEqual(3);
  expect(story.ordered("launch").at(-1).line).toBe("1.8.1");
  expect(story.pool.matchmaker.shares.coresOf("amara")).toBe(1);
  expect(shownCountsOf(story.database.batches.get(1))).toMatchObject({ active: 1, queued: 91, succeeded: 8 });

  const before = waiting(story).length;
  expect(story.end("1.8", quickly()).running).toEqual({ 1.9: "a" });
  expect(waiting(story)).toHaveLength(before);
});

test("long jobs, and the agents of the first release, are sent nothing ahead", () => {
  expect(waiting(warmedUp({ runSeconds: 1 }))).toEqual([]);
  expect(waiting(warmedUp({ machine: pc("a") }))).toEqual([]);
});

test("nor is a machine on which none of the batch's jobs has succeeded, and a batch that often fails stops being sent", () => {
  const story = warmedUp();
  story.add(newPc("b"));
  expect(Object.values(story.running)).toContain("b");
  expect([...story.pool.lines.values()].map(({ holder }) => holder.machine.record.name)).toEqual(["a"]);

  const failing = warmedUp();
  const before = waiting(failing).length;
  expect(waiting(failing.end("1.8", exited(1)))).toHaveLength(before - 1);
});

test("after two seconds the line runs out, and the core is matched afresh", () => {
  const story = warmedUp().pass(2);
  for (const index of [8, ...waiting(story).map((id) => id.split(".")[1])]) story.end(`1.${index}`, quickly());
  expect([...story.pool.lines.keys()]).not.toContain("1.8.1");
  expect(story.pool.lines.size).toBe(1);
});

test("a result may wait for a later commit, unless its line needs more jobs or has come to its end", () => {
  const story = warmedUp();
  const mayWait = () => engine.hasWorkBehind(story.pool.lines.get("1.8.1").holder);
  const [first, ...others] = waiting(story).map((id) => id.replace(/\.1$/, ""));
  expect(mayWait()).toBe(true);
  story.pass(2);
  for (const job of ["1.8", first, ...others.slice(0, -2)]) story.end(job, quickly());
  expect([waiting(story).length, mayWait()]).toEqual([1, true]);
  story.end(others.at(-2), quickly());
  expect(mayWait()).toBe(false);
});

test("when another user's turn comes, the jobs are taken back, and that user gets the core", () => {
  const story = warmedUp().start("1.8").submit("queue 1", { owner: "bo" });
  expect(recalled(story)).toEqual(waiting(story));
  giveBack(story);
  expect(story.job("1.9")).toMatchObject({ state: "queued", starts: 0, faults: 0 });
  expect(story.end("1.8", quickly()).running).toEqual({ "2.0": "a" });
});

test("so they are for the same user's more urgent batch, but not for one that is less so or that does not suit the machine", () => {
  const story = warmedUp().start("1.8").submit("queue 1").submit("request_cpus = 2\nqueue 1", { owner: "bo" });
  expect(recalled(story)).toEqual([]);
  expect(recalled(story.submit("priority = 5\nqueue 1"))).toEqual(waiting(story));
});

test("a job that is taken back for a revision runs with it", () => {
  const story = warmedUp().start("1.8").revise(1, "arguments = new\nqueue 100");
  expect(recalled(story)).toContain("1.9.1");
  giveBack(story);
  expect(story.job("1.9").revision).toBe(2);
});

test("a waiting job that is edited by itself is taken back, and the others stay", () => {
  const story = warmedUp().start("1.8");
  story.do(engine.onEdit, { target: { batchId: 1, index: 10 }, attributes: { RequestMemory: "200" } });
  expect(recalled(story)).toEqual(["1.10.1"]);
});

test("a waiting job is not said to be running", () => {
  const story = warmedUp().start("1.8");
  expect(story.why("1.8").summary).toBe("Job 1.8 is running on a.");
  expect(story.why("1.9").summary).toContain("has been sent ahead to a");
});

test("a line's jobs use one licence between them", () => {
  const story = poolOf(newPc("a", { cpus: 4 }));
  story.do(engine.onSetRules, { limits: [{ name: "tool", count: 1 }] }).submit("concurrency_limits = tool\nqueue 100");
  for (let index = 0; index < 12; index++) story.end(`1.${index}`, quickly());
  expect([Object.keys(story.running), waiting(story).length > 0]).toEqual([["1.12"], true]);
});

test("a line outlasts a restart of the portal, and a result that overtakes the one before it is taken", () => {
  const story = warmedUp().start("1.8");
  const ids = ["1.8.1", ...waiting(story)];
  story.restart().hello(
    "a",
    ids.map((id, at) => ({ id, phase: at < 2 ? "ended" : "staging" })),
  );
  tell(story, engine.onAttemptEnded, "1.9.1", { end: quickly() });
  expect([story.job("1.9").state, story.running]).toEqual(["succeeded", { 1.8: "a" }]);
  expect(story.end("1.8", quickly()).running).toEqual({ "1.10": "a" });
});

test("a machine that is lost or disabled gives up its whole line", () => {
  const lost = warmedUp().cutOff("a").pass(31);
  expect(lost.counts(1)).toEqual({ queued: 92, succeeded: 8 });
  const disabled = warmedUp().do(engine.onSetMachine, { name: "a", admin: "disabled" });
  expect(disabled.ordered("vacate").map(({ id }) => id)).toEqual([...waiting(disabled), "1.8.1"]);
});
