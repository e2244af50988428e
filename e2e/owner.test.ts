import { statSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, onTestFinished } from "vitest";
import { test } from "./testing/browser";
import { startDisplay } from "./testing/display";
import { bashJob, sharedPool } from "./testing/fixtures";
import { Gate } from "./testing/gate";
import { lacks } from "./testing/optional";
import { AGENT, attemptsFolderOf } from "./testing/pool";
import { succeed } from "./testing/running";

let pool;
sharedPool((started) => (pool = started));

/** Other tests load this machine, and whoever runs them may be signed in to it. */
const QUICK = [
  "--idle-minutes",
  "0.03",
  "--max-load",
  "1000",
  "--while-signed-in",
  "--on-battery",
  "--hours",
  "00:00-24:00",
  "--days",
  "sun-sat",
];

async function pcIn(room, preset, options) {
  await pool.ok(["room", "set", room, "--policy", preset, ...QUICK]);
  const agent = await pool.agent(room, { room, ...options });
  onTestFinished(() => agent.kill());
  return Object.assign(agent, { owner: (...args) => succeed([...AGENT, ...args, "--dir", agent.folder]) });
}

async function waitingJob(room, script = (gate) => gate.wait) {
  const gate = await Gate.start();
  const submitted = await pool.submit(bashJob(script(gate), `requirements = Room == "${room}"`));
  return { gate, ...submitted, job: () => pool.api.call("getJob", { job: `${submitted.id}.0` }) };
}

/** Keeps the owner at the PC until the function that it gives is called. */
function fidget(display) {
  let isThere = true;
  const moving = (async () => {
    while (isThere) await display.moveMouse().then(() => sleep(200));
  })();
  return () => ((isThere = false), moving);
}

describe.skipIf(lacks("Xvfb", "xdotool"))("at a real display (needs Xvfb and xdotool)", () => {
  test("O1: with the portal down, moving the mouse evicts the job, which runs again once the owner has gone", async () => {
    const display = await startDisplay(pool);
    await pcIn("class", "classroom", { env: display.env });
    const { gate, id, cwd, job } = await waitingJob("class");
    await expect.poll(() => gate.waiting).toHaveLength(1);
    await pool.portal.kill("SIGKILL");
    const leave = fidget(display);
    await expect.poll(() => gate.waiting).toEqual([]);
    await leave();
    gate.open();
    await pool.serve();
    expect((await pool.cli(["wait", id], { cwd })).code).toBe(0);
    expect((await job()).attempts[0]).toMatchObject({
      state: "evicted",
      reason: expect.stringContaining("The owner is at the PC"),
    });
  });

  test("in an office the job is frozen, with its children, and goes on where it was", async () => {
    const display = await startDisplay(pool);
    const agent = await pcIn("office", "office", { env: display.env });
    const { gate, id, cwd, job } = await waitingJob(
      "office",
      ({ wait }) => `(while sleep 0.02; do echo -n .; done) & ${wait}`,
    );
    await expect.poll(() => gate.waiting).toHaveLength(1);
    const leave = fidget(display);
    await expect.poll(async () => (await job()).attempts[0].state).toBe("suspended");
    const written = () => statSync(join(attemptsFolderOf(agent), `${id}.0.1`, "stdout")).size;
    await agent.owner("status");
    const frozenAt = written();
    gate.open();
    expect(await agent.owner("status")).toContain("0 running, 1 suspended");
    expect(written()).toBe(frozenAt);
    await leave();
    expect((await pool.cli(["wait", id], { cwd })).code).toBe(0);
    expect(await job()).toMatchObject({ starts: 1, evictions: 0 });
  });

  test("O3: when the display goes silent the job leaves, and the fault is named", async () => {
    const display = await startDisplay(pool);
    await pcIn("silent", "classroom", { env: display.env });
    const { gate, id } = await waitingJob("silent");
    await expect.poll(() => gate.waiting).toHaveLength(1);
    display.server.child.kill("SIGSTOP");
    onTestFinished(() => display.server.child.kill("SIGCONT"));
    await expect.poll(() => gate.waiting).toEqual([]);
    await expect
      .poll(() => pool.ok(["status"]))
      .toContain(`Sensor fault: display ${display.env.DISPLAY} cannot be watched`);
    expect(await pool.ok(["why", id])).toMatch(/owner present|turned a job away/);
  });
});

test("O6: the owner's pause evicts even in a dedicated room, outlasts the agent, and ends when they resume", async () => {
  const first = await pcIn("paused", "dedicated");
  const { gate } = await waitingJob("paused");
  await expect.poll(() => gate.waiting).toHaveLength(1);
  expect(await first.owner("pause")).toContain("Paused until you run: gleaner-agent resume");
  await expect.poll(() => gate.waiting).toEqual([]);
  await first.kill();
  const second = await pcIn("paused", "dedicated");
  expect([await pool.ok(["status"]), gate.arrivals.length]).toEqual([
    expect.stringContaining("Paused by its owner"),
    1,
  ]);
  await second.owner("resume");
  await expect.poll(() => gate.waiting).toHaveLength(1);
});

test("O5: a disabled PC is still so, with its reason, after its agent and the portal restart", async () => {
  const agent = await pcIn("broken", "dedicated");
  const { gate, id } = await waitingJob("broken");
  await expect.poll(() => gate.waiting).toHaveLength(1);
  await pool.ok(["machine", "disable", "broken", "--reason", "The fan rattles"]);
  await expect.poll(() => gate.waiting).toEqual([]);
  await Promise.all([agent.kill("SIGKILL"), pool.portal.kill("SIGKILL")]);
  await pool.serve();
  await pcIn("broken", "dedicated");
  expect(await pool.ok(["status"])).toContain("Disabled: The fan rattles");
  expect(await pool.ok(["why", id])).toContain("1 is disabled");
});
