import { expect, test } from "vitest";
import { onCancel, onSetShare } from "..";
import { pc, poolOf } from "../testing/story";

const gang = (count, lines = "") => `universe = parallel\nmachine_count = ${count}\n${lines}\nqueue`;
const serial = (lines) => `${lines}\nqueue`;

/** Job 1.0 holds `a` for up to an hour, and gang 2.0 waits for all three machines. */
const gathering = (blocker = "request_walltime = 1 h") =>
  poolOf(pc("a"), pc("b"), pc("c")).submit(serial(blocker)).start("1.0").submit(gang(3));

test.each([
  ["request_walltime = 59 min", true],
  ["request_walltime = 59 min\naccepts_eviction = false", true],
  ["request_walltime = 61 min", false],
  ["request_walltime = 61 min\naccepts_eviction = true", true],
  ["request_walltime = 61 min\ncheckpoint_exit_code = 85", true],
  ["", true],
  ["accepts_eviction = false", false],
])("whether %j runs on reserved cores: %s", (lines, runs) => {
  const pool = gathering().submit(serial(lines));
  expect(pool.attemptOf("3.0")?.record.backfillFor).toBe(runs ? "2.0" : undefined);
  if (!runs) expect(pool.why("3.0").summary).toMatch(/2 are reserved for a parallel job/);
});

test("why gives the cores gathered and the latest start, or says that it cannot", () => {
  const pool = gathering().submit("queue").pass(600);
  expect(pool.why("2.0")).toMatchObject({
    summary: "Job 2.0 has gathered 2 of its 3 cores in lab. It starts within 50 min 0 s.",
    gathering: { cores: 2, neededCores: 3, startsBy: pool.now + 3_000_000 },
  });
  expect(gathering("").why("2.0").gathering.startsBy).toBe(null);
});

test("backfill makes way the moment that the gang can start, also after a restart", () => {
  const pool = gathering().submit("queue 5").start("3.0").restart();
  pool.hello("b", [{ id: "3.0.1", phase: "running" }]).hello("c", [{ id: "3.1.1", phase: "staging" }]);
  pool.hello("a", [{ id: "1.0.1", phase: "running" }]).end("1.0");
  expect(pool.layout("2.0")).toBe("a b c");
  expect(pool.job("3.0")).toMatchObject({ state: "queued", evictions: 1, failures: 0 });
  expect(pool.orders.slice(-5).map(({ type }) => type)).toEqual(["kill", "kill", "launch", "launch", "launch"]);
});

test("backfill that refuses eviction keeps its time and no more", () => {
  const pool = gathering().submit(serial("request_walltime = 10 min\naccepts_eviction = false")).end("1.0");
  expect(pool.pass(590).layout("2.0")).toBeUndefined();
  expect(pool.pass(10).layout("2.0")).toBeDefined();
});

test("a long job may have a core that the gang will not need", () => {
  const pool = poolOf(pc("a", { cpus: 2 }), pc("b", { cpus: 2 }))
    .submit("request_walltime = 1 h\nrequest_cpus = 2\nqueue")
    .submit(gang(3));
  expect(pool.submit("accepts_eviction = false\nqueue 2").counts(3)).toEqual({ active: 1, queued: 1 });
  expect(pool.end("1.0").layout("2.0")).toBe("a b a");
});

test("a small gang backfills, and a later one of higher priority does not take the reservation", () => {
  const pool = gathering().submit(gang(3, "priority = 9")).submit(gang(2, "request_walltime = 30 min"));
  expect(pool.attemptOf("4.0").record.backfillFor).toBe("2.0");
  expect(Object.keys(pool.end("1.0").running)).toEqual(["2.0"]);
});

test("an admin bounds how long a reservation keeps cores idle", () => {
  const pool = gathering()
    .room({ parallel: { reserveMinutes: 10 } })
    .submit(serial("accepts_eviction = false"));
  expect(pool.pass(5).pass(590).running["3.0"]).toBeUndefined();
  expect(pool.pass(5).attemptOf("3.0").record.backfillFor).toBe(null);
  expect(pool.end("1.0").layout("2.0")).toBeUndefined();
});

test("cancelling the gang frees its reservation at once, and one that could never fit reserves nothing", () => {
  const pool = gathering().submit(gang(4)).submit(serial("accepts_eviction = false"));
  expect(pool.running["4.0"]).toBeUndefined();
  expect(pool.steer(onCancel, "2").running["4.0"]).toBe("b");
});

test("a user's own backfill does not use up the cores that their gang is allowed", () => {
  const pool = poolOf(pc("a"), pc("b")).do(onSetShare, { user: "amara", maxCores: 2 });
  pool.submit("queue", { owner: "bo" }).submit(gang(2)).submit("queue");
  expect(pool.running).toEqual({ "1.0": "a" });
  expect(pool.end("1.0").layout("2.0")).toBeDefined();
});
