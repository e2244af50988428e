import { expect, test } from "vitest";
import { placeholderEntry } from "@/lib/model";
import { exited, pc, poolOf } from "./testing/story";

const CURRENT = { capabilities: ["select-outputs"] };
const WITH_ARCHIVE = { files: [placeholderEntry("env.tar.gz")] };
const UNPACKS = "transfer_input_files = env.tar.gz\n";
const machinesUsed = (pool) => pool.orders.filter(({ type }) => type === "launch").map(({ to }) => to);

test("a job goes only to an agent that offers what it needs, and its order lists that", () => {
  const pool = poolOf(pc("old", { cpus: 4 }), { ...pc("new"), ...CURRENT }).submit(`${UNPACKS}queue 3`, WITH_ARCHIVE);
  expect(machinesUsed(pool)).toEqual(["new"]);
  expect(pool.lastOrder.needs).toEqual(["select-outputs"]);
  expect(pool.why("1.1").details).toContainEqual(
    expect.stringMatching(/^This condition is met by 1 of 2 machines: an agent that can tell/),
  );
});

test("a job that lacks only an agent's update says so, and starts once the agent has it", () => {
  const pool = poolOf(pc("old")).submit(`${UNPACKS}queue`, WITH_ARCHIVE);
  expect(pool.why("1.0").summary).toMatch(/Only an update is missing on 1 machine in lab. .* gleaner room update lab/);
  expect(machinesUsed(pool.hello("old", [], CURRENT))).toEqual(["old"]);
});

test("no update is suggested where it would not help", () => {
  const unable = { ...pc("pc"), unavailable: { "select-outputs": "its disk keeps no times" } };
  const pool = poolOf(unable, pc("small", { memoryMiB: 512 }));
  pool
    .submit(`${UNPACKS}request_memory = 1GB\nqueue`, WITH_ARCHIVE)
    .submit(`${UNPACKS}request_cpus = 9\nqueue`, WITH_ARCHIVE);
  expect(pool.why("1.0").summary).toMatch(/No machine that otherwise suits it allows that \(its disk keeps no times\)/);
  expect(pool.why("2.0").summary).toMatch(/request_cpus rules out all 2 machines/);
});

test("an agent that cannot select outputs is asked for all of them, so that no folder is left behind", () => {
  expect(poolOf(pc("old")).submit("queue").lastOrder.outputs).toEqual(["."]);
  expect(poolOf({ ...pc("new"), ...CURRENT }).submit("queue").lastOrder.outputs).toBeUndefined();
  const named = poolOf(pc("old")).submit(`${UNPACKS}transfer_output_files = out$(Process)\nqueue`, WITH_ARCHIVE);
  expect(named.lastOrder).toMatchObject({ needs: [], outputs: ["out0"] });
});

const TOO_MANY = { excess: "Left over 20,000 files" };

test("a job that leaves more than an older agent can return does not fail, and its batch waits for a newer one", () => {
  const pool = poolOf(pc("old")).submit("queue 2").end("1.0", exited(0, TOO_MANY));
  expect([pool.job("1.0").state, machinesUsed(pool)]).toEqual(["queued", ["old"]]);
  expect(pool.restart().hello("old", []).why("1.1").summary).toMatch(/Only an update is missing/);
  pool.hello("old", [], CURRENT).end("1.0", exited(0, TOO_MANY));
  expect(pool.job("1.0").state).toBe("failed");
});

test.each([
  ["names its outputs", "transfer_output_files = ./\nqueue", 0],
  ["has failed by itself", "queue", 1],
])("a job that leaves too much on an older agent fails if it %s", (_, description, code) => {
  expect(poolOf(pc("old")).submit(description).end("1.0", exited(code, TOO_MANY)).job("1.0").state).toBe("failed");
});

test("a job cannot talk its way out of a need, which also outlasts a rerun and a restart", () => {
  const pool = poolOf({ ...pc("pc"), ...CURRENT }).submit(`${UNPACKS}+GleanerNeeds = undefined\nqueue`, WITH_ARCHIVE);
  pool
    .end("1.0", exited(1))
    .hello("pc", [], { capabilities: [] })
    .rerun(1)
    .restart()
    .hello("pc", [], { capabilities: [] });
  expect(machinesUsed(pool)).toEqual(["pc"]);
  expect(pool.why("1.0").summary).toMatch(/Only an update is missing/);
});

test("a sleeping PC is not woken for a job that its agent could not run", () => {
  const pool = poolOf(pc("old"), pc("awake", { memoryMiB: 1 }))
    .room({ policy: { preset: "office" } })
    .drowse("old");
  const wakeUps = () => pool.ordered("wake").length;
  pool.submit(`${UNPACKS}queue`, WITH_ARCHIVE).wait(1);
  expect(wakeUps()).toBe(0);
  pool.submit("queue").wait(1);
  expect(wakeUps()).toBeGreaterThan(0);
});
