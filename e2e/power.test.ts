import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { bashJob, ownPool } from "./testing/fixtures";
import { range, textIn, writeFiles } from "./testing/folders";
import { Gate } from "./testing/gate";
import { lacks } from "./testing/optional";
import { AGENT, attemptsFolderOf } from "./testing/pool";
import { startRelay } from "./testing/relay";
import { succeed } from "./testing/running";

const MAC = "02:00:00:00:00:0b";
/** Whatever the load and the people on the machine that runs the tests. */
const SOON_ASLEEP = ["--sleep-minutes", "0.05", "--hibernate", 'time() - EnteredCurrentActivity > 3 ? "RAM" : "NONE"'];

/** Two PCs on a cable, each in a network namespace in which the portal's port leads to the portal. */
async function twoPcs(pool) {
  const path = join(pool.folder, "portal.socket");
  await startRelay(pool.url, { path });
  const relay = `net.createServer((near) => stream.pipeline(near, net.connect("${path}"), near, () => {}))
    .listen(${new URL(pool.url).port}, "127.0.0.1", () => console.log("up"))`;
  const holders = range(2).map(() =>
    pool.spawn(["unshare", "--net", "sh", "-c", 'ip link set lo up && exec "$0" -e "$1"', process.execPath, relay]),
  );
  await Promise.all(holders.map((holder) => holder.says(/up/)));
  const [a, b] = holders.map(({ child }) => ["nsenter", `--net=/proc/${child.pid}/ns/net`]);
  await succeed([
    ...a,
    ...`ip link add name cable type veth peer name cable address ${MAC} netns ${holders[1].child.pid}`.split(" "),
  ]);
  for (const [at, inside] of [a, b].entries())
    await succeed([...inside, "sh", "-c", `ip address add 192.0.2.${at + 1}/24 dev cable && ip link set cable up`]);
  await expect
    .poll(async () => (await succeed([...a, "ip", "link"])) + (await succeed([...b, "ip", "link"])))
    .toMatch(/state UP[^]*state UP/);
  return [a, b];
}

test.skipIf(lacks("root", "ip"))(
  "an idle PC sleeps, and a job wakes it by its neighbour's magic packet (needs root and ip)",
  async () => {
    const pool = await ownPool();
    const [a, b] = await twoPcs(pool);
    // It stands in for the firmware: the PC sleeps until a packet comes.
    const firmware = pool.project({
      sleep: `#!${process.execPath}
    const { writeFileSync } = require("node:fs");
    require("node:dgram").createSocket("udp4")
      .on("message", (packet) => process.exit(writeFileSync(__dirname + "/packet", packet)))
      .bind(9, () => writeFileSync(__dirname + "/asleep", process.argv.slice(2).join(" ")));
    process.stdin.on("end", process.exit).resume();`,
    });
    await pool.agent("peer", { room: "awake", command: [...a, ...AGENT] });
    await pool.agent("sleeper", { command: [...b, ...AGENT], args: ["--sleep-command", join(firmware, "sleep")] });
    await pool.ok(["room", "set", "lab", ...SOON_ASLEEP]);
    await expect.poll(() => textIn(firmware, "asleep")).toBe("suspend 0");
    await pool.portal.kill("SIGKILL");
    await pool.serve();
    expect(await pool.machine("sleeper")).toMatchObject({
      link: "asleep",
      adapter: { mac: MAC, subnet: "192.0.2.0/24" },
    });
    expect((await pool.run(bashJob("true", 'requirements = Machine == "sleeper"'))).code).toBe(0);
    const packet = readFileSync(join(firmware, "packet"));
    expect([packet.length, packet.toString("hex")]).toEqual([102, "ffffffffffff" + "02000000000b".repeat(16)]);
  },
);

test("P1: the PC is held awake until its result is in, and a refused hold or sleep shows on the dashboard", async () => {
  const [pool, gate] = [await ownPool(), await Gate.start()];
  const bin = pool.project({
    "systemd-inhibit": `#!/bin/sh
    cd "\${0%/*}"; if [ -e refuse ]; then echo Access denied >&2; exit 1; fi
    echo "$@" > held; cat; rm held`,
  });
  const agent = await pool.agent("pc", { env: { PATH: `${bin}:${process.env.PATH}` } });
  const { id, cwd } = await pool.submit(bashJob(gate.wait));
  await expect.poll(() => textIn(bin, "held")).toContain("--what=sleep:idle");
  // The hold begins with staging, which cannot end without the portal.
  await expect.poll(() => gate.waiting).toHaveLength(1);
  await pool.portal.kill("SIGKILL");
  gate.release();
  await expect.poll(() => readdirSync(join(attemptsFolderOf(agent), `${id}.0.1`))).toContain("result.json");
  expect(existsSync(join(bin, "held"))).toBe(true);
  await pool.serve();
  expect((await pool.cli(["wait", id], { cwd })).code).toBe(0);
  await expect.poll(() => existsSync(join(bin, "held"))).toBe(false);

  writeFiles(bin, { refuse: "" });
  await pool.submit(bashJob(gate.wait));
  await expect.poll(() => pool.ok(["status"])).toContain("It could not be kept awake: Access denied");
  gate.open();
  await pool.ok(["room", "set", "lab", ...SOON_ASLEEP]);
  await expect
    .poll(() => pool.ok(["status"]))
    .toContain("It could not be put to sleep: Command failed: /bin/false suspend 1800");
});
