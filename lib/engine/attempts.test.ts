import { expect, test } from "vitest";
import { onAttemptEnded, onCancel, onHold, onRelease } from ".";
import { exited, pc, poolOf } from "./testing/story";

test("an evicted job runs on another PC, and spends no retry", () => {
  const pool = poolOf(pc("a"), pc("b"))
    .submit()
    .start("1.0")
    .end("1.0", { kind: "evicted", reason: "The owner is back" });
  expect(pool.running).toEqual({ "1.0": "b" });
  expect(pool.job("1.0")).toMatchObject({ evictions: 1, failures: 0 });
});

test("a job that fails is retried only as often as it asks", () => {
  const pool = poolOf(pc("a")).submit("max_retries = 1").end("1.0", exited(3));
  expect(pool.job("1.0")).toMatchObject({ state: "active", attempts: 2 });
  expect(pool.end("1.0", exited(4)).job("1.0")).toMatchObject({ state: "failed", reason: "Exited with code 4" });
});

test("a job that machine after machine cannot set up is held, with the cause", () => {
  const pool = poolOf(pc("a")).submit();
  for (let fault = 0; fault < 5; fault++) pool.end("1.0", { kind: "fault", reason: "The disk is full" }).pass(5);
  expect(pool.job("1.0")).toMatchObject({ state: "held", reason: expect.stringContaining("on a: The disk is full") });
});

test("a rest and a lease still end when the portal's clock is put back", () => {
  const pool = poolOf(pc("a")).submit().pass(5).end("1.0", { kind: "fault", reason: "The disk is full" });
  expect(pool.pass(-3_600).running).toEqual({ "1.0": "a" });
  expect(pool.cutOff("a").pass(-3_600).pass(30).job("1.0")).toMatchObject({ state: "queued" });
});

test("a machine that is back within its lease keeps its job", () => {
  const pool = poolOf(pc("a"), pc("b")).submit().cutOff("a").pass(29);
  pool.hello("a", [{ id: "1.0.1", phase: "running" }]).pass(60);
  expect(pool.orders.at(-1)).toMatchObject({ type: "welcome", verdicts: [{ id: "1.0.1", verdict: "keep" }] });
  expect(pool.running).toEqual({ "1.0": "a" });
});

test("a machine that comes back smaller loses no work, and is given no more until it has room", () => {
  const pool = poolOf(pc("a", { cpus: 3 })).submit("queue 5");
  const attempts = ["ended", "ended", "running"].map((phase, index) => ({ id: `1.${index}.1`, phase }));
  pool.cutOff("a").hello("a", attempts, pc("a", { cpus: 1 }));
  expect(pool.orders.at(-1).verdicts.map(({ verdict }) => verdict)).toEqual(["resend", "resend", "keep"]);
  expect(
    pool
      .end("1.0")
      .restart()
      .hello("a", attempts, pc("a", { cpus: 1 }))
      .end("1.1").running,
  ).toEqual({ "1.2": "a" });
  expect(pool.end("1.2").counts(1)).toEqual({ succeeded: 3, active: 1, queued: 1 });
});

test("after the lease, the job moves, and its old attempt's result changes nothing", () => {
  const pool = poolOf(pc("a"), pc("b")).submit().cutOff("a").pass(30);
  pool.hello("a", [{ id: "1.0.1", phase: "ended" }]);
  expect(pool.orders.at(-1).verdicts).toEqual([{ id: "1.0.1", verdict: "kill" }]);

  pool.do(onAttemptEnded, { ...pool.sender("a"), id: "1.0.1", end: exited() });
  pool.do(onAttemptEnded, { ...pool.sender("a"), id: "1.0.2", end: exited() });
  expect(pool.running).toEqual({ "1.0": "b" });
});

test("what a superseded connection still delivers is ignored", () => {
  const pool = poolOf(pc("a")).submit();
  const old = pool.sender("a");
  pool.hello("a", [{ id: "1.0.1", phase: "running" }]).do(onAttemptEnded, { ...old, id: "1.0.1", end: exited() });
  expect(pool.job("1.0").state).toBe("active");
});

test("a restarted portal gives every machine a whole lease, however long it was down", () => {
  const pool = poolOf(pc("a")).submit();
  pool.now += 3_600_000;
  expect(pool.restart().pass(29).running).toEqual({ "1.0": "a" });
  expect(pool.pass(1).running).toEqual({});
});

test("a repeated submission key gives the same batch, but only to the same user", () => {
  const pool = poolOf().submit("", { key: "k" }).restart();
  expect(pool.submit("", { key: "k" }).result.id).toBe(1);
  expect(pool.submit("", { key: "k", owner: "bo" }).result.id).toBe(2);
});

test("hold, release and cancel reach jobs with and without rows, and leave results alone", () => {
  const pool = poolOf(pc("a")).submit("queue 1000").end("1.0").steer(onHold, "1");
  expect(pool.counts(1)).toEqual({ succeeded: 1, held: 999 });
  expect(pool.orders.at(-1)).toEqual({ type: "kill", id: "1.1.1", to: "a" });

  expect(pool.steer(onRelease, "1.500").running).toEqual({ "1.500": "a" });
  expect(pool.restart().steer(onCancel, "1").counts(1)).toEqual({ succeeded: 1, cancelled: 999 });
});
