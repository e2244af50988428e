// No batch, however faulty or large, stops the pool or another user's work.

import { on, once } from "node:events";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import WebSocket from "ws";
import { AGENT_PATHS } from "@/lib/protocol";
import { bashJob, sharedPool } from "./testing/fixtures";
import { range, textIn } from "./testing/folders";

let pool;
sharedPool(async (started) => {
  pool = started;
});

const NOWHERE = 'requirements = Machine == "none"';
const DOUBLING = ["+A0 = ProcId", ...range(19).map((at) => `+A${at + 1} = A${at} + A${at}`)].join("\n");
const EMPTY_HASH = "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855";

test("a refused edit and costly periodic expressions leave a portal that starts again and runs other work", async () => {
  const faulty = await pool.submit(bashJob("true", `${NOWHERE}\nn = 10/(3-$(Process))\n+Foo = $INT(n)`, "queue 2001"));
  await pool.ok(["edit", `${faulty.id}.3`, "Rank=Bar"]);
  expect(await pool.cli(["edit", faulty.id, "Bar=Foo"])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("+Foo (job 3): $INT(n)"),
  });
  const costly = await pool.submit(
    bashJob("true", `${NOWHERE}\n${DOUBLING}\nperiodic_remove = A19 < 0`, "queue 20000"),
  );

  await pool.portal.kill();
  await pool.serve();

  const agent = await pool.agent("first");
  const { cwd, code } = await pool.run(bashJob("mkdir results; echo 42 > results/answer.txt"));
  expect([code, textIn(cwd, "results/answer.txt")]).toEqual([0, "42\n"]);
  expect((await pool.api.call("getJob", { job: `${faulty.id}.3` })).ad).not.toHaveProperty("Bar");
  await pool.ok(["rm", faulty.id, costly.id]);
  await pool.ok(["revoke", "first"]);
  await agent.ended;
});

test("a result that is too long for the link is uploaded, and all its files come back", async () => {
  const agent = await pool.agent("second");
  const folder = range(4)
    .map(() => "é".repeat(120))
    .join("/");

  const { cwd, code } = await pool.run(bashJob(`mkdir -p ${folder}; cd ${folder}; seq 2000 | xargs touch`));

  expect([code, readdirSync(join(cwd, folder)).length]).toEqual([0, 2000]);
  expect(agent.stderr + agent.stdout).not.toContain("No connection");
  await pool.ok(["revoke", "second"]);
});

/** Speaks as an agent of the first release, which sends every result over its link. */
async function firstReleaseAgent(name) {
  const credential = name.padEnd(32, "0");
  await pool.ok(["room", "set", "wire", "--policy", "dedicated"]);
  const token = await pool.ok(["enrol", "--room", "wire"]);
  await fetch(pool.url + AGENT_PATHS.enrol, { method: "POST", body: JSON.stringify({ token, name, credential }) });
  const socket = new WebSocket(pool.url + AGENT_PATHS.link, { headers: { authorization: `Bearer ${credential}` } });
  onTestFinished(() => socket.terminate());
  const heard = on(socket, "message", { close: ["close"] });
  await once(socket, "open");
  const send = (message) => socket.send(JSON.stringify(message));
  const resources = { cpus: 2, memoryMiB: 1_000, diskKiB: 1e9, gpus: 0 };
  send({
    type: "hello",
    protocol: 1,
    version: "0.1.0",
    capabilities: [],
    resources,
    attributes: {},
    isolation: "sandbox",
    attempts: [],
  });
  async function next(type) {
    for (;;) {
      const message = JSON.parse((await heard.next()).value[0]);
      if (message.type === type) return message;
    }
  }
  return { send, next };
}

test("a result of over 32 MB gets through from a released agent, and a faulty one ends only its own attempt", async () => {
  const agent = await firstReleaseAgent("released");
  const { batch } = await pool.submit(bashJob("true", "", "queue 2"));
  const large = await agent.next("launch");
  const faulty = await agent.next("launch");
  const file = (path) => ({ role: "file", path, hash: EMPTY_HASH, sizeBytes: 0, executable: false });
  const end = (products) => ({
    kind: "exited",
    exit: { code: 0 },
    usage: { runSeconds: 1 },
    products,
    missing: [],
    notices: [],
  });
  // JSON takes six bytes for a control character.
  const products = range(19_000).map((number) => file(`${"\x01".repeat(280)}${number}`));
  expect(JSON.stringify(products).length).toBeGreaterThan(32 * 1024 ** 2);

  agent.send({ type: "ended", id: faulty.id, end: end([file("../outside")]) });
  agent.send({ type: "ended", id: large.id, end: end(products) });

  expect([(await agent.next("ack")).id, (await agent.next("ack")).id]).toEqual([faulty.id, large.id]);
  const [first, second] = await Promise.all(
    range(2).map((index) => pool.api.call("getJob", { job: `${batch}.${index}` })),
  );
  expect(first.state).toBe("succeeded");
  expect(second.attempts[0]).toMatchObject({
    state: "lost",
    reason: expect.stringContaining("must stay inside its folder"),
  });
});
