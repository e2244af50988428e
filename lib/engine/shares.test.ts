import { expect, test } from "vitest";
import { onSetRules, onSetShare } from ".";
import { pc, poolOf } from "./testing/story";

const coresOf = ({ pool }, ...users) => users.map((user) => pool.matchmaker.shares.coresOf(user));
const bothWaiting = (pool) => pool.submit("queue 100", { owner: "amara" }).submit("queue 100", { owner: "bo" });

test.each([1, 8])("on %i cores, a user who arrives behind 100,000 jobs gets the next free one", (cpus) => {
  const pool = poolOf(pc("a", { cpus })).submit("queue 100000").submit("", { owner: "bo" }).end("1.0");
  expect(pool.running).toHaveProperty(["2.0"]);
});

test("cores are shared in inverse proportion to the factors", () => {
  const pool = bothWaiting(poolOf().do(onSetShare, { user: "bo", factor: 3_000 })).add(pc("a", { cpus: 40 }));
  expect(coresOf(pool, "amara", "bo")).toEqual([30, 10]);
});

test("past use counts against a user, and halves with each half-life, through a restart too", () => {
  const pool = poolOf(pc("a", { cpus: 16 }))
    .do(onSetRules, { halfLifeHours: 1 })
    .submit("request_cpus = 16")
    .pass(3_600)
    .end("1.0");
  const recentCores = () => pool.pool.matchmaker.shares.recordAt("amara", pool.now).recentCores;
  expect(recentCores()).toBeCloseTo(8.25);
  pool.restart().pass(3_600);
  expect(recentCores()).toBeCloseTo(4.125);

  expect(coresOf(bothWaiting(pool).add(pc("b", { cpus: 37 })), "amara", "bo")).toEqual([4, 33]);
});

test("groups share by weight, however many members they have", () => {
  const pool = poolOf()
    .do(onSetRules, { groups: [{ name: "physics", weight: 3, maxCores: null }] })
    .do(onSetShare, { user: "chen", group: "physics" });
  bothWaiting(pool)
    .submit("queue 100", { owner: "chen" })
    .add(pc("a", { cpus: 40 }));
  expect(coresOf(pool, "amara", "bo", "chen")).toEqual([5, 5, 30]);
});

test("a user's limits bind, and lifting one takes effect at once", () => {
  const pool = poolOf(pc("a", { cpus: 8 }))
    .do(onSetShare, { user: "amara", maxCores: 3, maxOpenJobs: 10 })
    .submit("request_cpus = 2\nqueue 9");
  expect(coresOf(pool, "amara")).toEqual([2]);
  expect(pool.why("1.1").summary).toBe("Job 1.1 is waiting, because amara may use 3 cores at once, and is using 2.");
  expect(() => pool.submit("queue 2")).toThrow("You may have 10 unfinished jobs");
  expect(coresOf(pool.do(onSetShare, { user: "amara", maxCores: null }), "amara")).toEqual([8]);
});

test("a licence is counted across users and restarts", () => {
  const pool = poolOf(pc("a", { cpus: 8 })).do(onSetRules, { limits: [{ name: "matlab", count: 3 }] });
  pool
    .submit("concurrency_limits = MATLAB:2\nqueue 2")
    .submit("concurrency_limits = matlab\nqueue 2", { owner: "bo" })
    .submit();
  expect(Object.keys(pool.running)).toEqual(["1.0", "2.0", "3.0"]);
  expect(pool.why("2.1").summary).toBe("Job 2.1 is waiting, because the limit on matlab is 3, with 3 in use.");

  expect(Object.keys(pool.restart().add(pc("b")).running)).toHaveLength(3);
});
