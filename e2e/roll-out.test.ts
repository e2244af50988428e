import { createHash } from "node:crypto";
import { copyFileSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { installLines } from "@/lib/client/install-lines";
import { VERSION } from "@/lib/protocol";
import { bashJob, sharedPool } from "./testing/fixtures";
import { textIn } from "./testing/folders";
import { Gate } from "./testing/gate";
import { lacks } from "./testing/optional";
import { AGENT } from "./testing/pool";
import { startRelay } from "./testing/relay";
import { succeed } from "./testing/running";

let pool;
sharedPool((started) => (pool = started));

const BUNDLE = readFileSync(AGENT[1], "utf8");
const hashOf = (text) => createHash("sha256").update(text).digest("hex");

/** An agent in a room of its own, from a bundle that says it is an earlier release. */
async function earlierAgent(name, args) {
  const file = join(pool.project({ "agent.cjs": BUNDLE.replace(`"${VERSION}"`, '"0.0.1"') }), "agent.cjs");
  const agent = await pool.agent(name, { room: name, command: [process.execPath, file], args });
  onTestFinished(() => agent.kill());
  return agent;
}

test("an agent updates once its job has ended, and is still the new one after a restart", async () => {
  const agent = await earlierAgent("old");
  const gate = await Gate.start();
  const { id, cwd } = await pool.submit(bashJob(gate.wait));
  await expect.poll(() => gate.waiting).toHaveLength(1);
  expect(await pool.ok(["room", "update", "old"])).toContain("1 agent in old will update when idle");
  await expect.poll(() => readdirSync(join(agent.folder, "bundles"))).toContain(`${hashOf(BUNDLE)}.cjs`);
  expect(await pool.ok(["status"])).toMatch(/0\.0\.1 +Will update when idle/);
  gate.open();
  expect((await pool.cli(["wait", id], { cwd })).code).toBe(0);
  await expect.poll(() => pool.machine("old")).toMatchObject({ link: "online", version: VERSION, isUpdateDue: false });
  expect(await pool.ok(["room", "update", "old"])).toContain("No agent in old needs an update");
  expect((await pool.run(bashJob("true"))).code).toBe(0);
  expect((await agent.kill()).code).toBe(0);
  const restarted = await earlierAgent("old");
  expect([(await pool.machine("old")).version, restarted.stderr]).toEqual([
    VERSION,
    expect.not.stringContaining("Trying"),
  ]);
  await restarted.kill();
  await earlierAgent("old", ["--no-updates"]);
  expect((await pool.machine("old")).version).toBe("0.0.1");
});

test("an agent falls back from an update that does not start, says so, and does not try it again", async () => {
  const agent = await earlierAgent("unlucky");
  await pool.ok(["room", "update", "unlucky", "--bundle", "broken.cjs"], {
    cwd: pool.project({ "broken.cjs": "process.exit(3)" }),
  });
  await expect
    .poll(() => pool.machine("unlucky"))
    .toMatchObject({
      link: "online",
      version: "0.0.1",
      updateFault: "The update did not start (exit code 3), so the agent before it runs",
    });
  expect((await pool.run(bashJob("true"))).code).toBe(0);
  expect(agent.stderr.match(/Trying/g)).toHaveLength(1);
  await pool.ok(["room", "update", "unlucky"]);
  // Stopping it at once tends to catch the update before it has reported to the agent that started it.
  await expect.poll(() => pool.machine("unlucky"), { interval: 1 }).toMatchObject({ link: "online", version: VERSION });
  expect((await agent.kill()).code).toBe(0);
});

test("an agent can be told to take no updates", async () => {
  await earlierAgent("fixed", ["--no-updates"]);
  await pool.ok(["room", "update", "fixed"]);
  await expect.poll(() => pool.ok(["status"])).toContain("Its agent was started with --no-updates");
});

test.skipIf(lacks("openssl"))(
  "an agent trusts a campus's own authority only when it is told to (needs openssl)",
  async () => {
    const cwd = pool.project({});
    const issue = (name, more) =>
      succeed(
        `openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=${name} -keyout ${name}.key -out ${name}.pem ${more}`
          .trim()
          .split(" "),
        { cwd },
      );
    await issue("ca", "");
    await issue("portal", "-CA ca.pem -CAkey ca.key -addext subjectAltName=IP:127.0.0.1");
    const { url } = await startRelay(pool.url, {
      tls: { key: textIn(cwd, "portal.key"), cert: textIn(cwd, "portal.pem") },
    });
    const wary = pool.spawn([...AGENT, "run", "--portal", url, "--enrol", "any", "--dir", join(cwd, "wary")]);
    await wary.says(/unable to verify the first certificate.*give --ca/);
    await wary.kill();
    const agent = await pool.agent("secure", { portal: url, args: ["--ca", join(cwd, "ca.pem")] });
    expect((await pool.run(bashJob("head -c 1M /dev/zero > big"))).code).toBe(0);
    await agent.kill();
  },
);

test.skipIf(lacks("root", "curl", "systemd-analyze"))(
  "the one line installs a unit that runs, and uninstall leaves nothing (needs root, curl and systemd-analyze)",
  async () => {
    // The test's folders lie over the system's, in a mount namespace, and a stand-in takes systemctl's calls.
    const places = ["/opt", "/var/lib", "/etc/systemd/system", "/etc/xdg", "/usr/local/bin", "/run"];
    const root = pool.project(Object.fromEntries([...places, "/etc/xdg/autostart"].map((place) => [`.${place}/`, ""])));
    const bin = pool.project({
      systemctl: '#!/bin/sh\necho "$*" >> "${0%/*}/calls"',
      criu: "#!/bin/sh\necho Version: 4.1",
    });
    copyFileSync(process.execPath, join(bin, "node"));
    const mounts = places.map((place) => `mount -n --bind ${root}${place} ${place}`).join(" && ");
    const inside = (line) =>
      pool.spawn(["unshare", "--mount", "sh", "-c", `${mounts} && ${line}`], {
        env: { PATH: `${bin}:${process.env.PATH}` },
      });
    const files = () => readdirSync(root, { recursive: true }).sort();
    const before = files();

    await pool.ok(["room", "set", "served"]);
    const line = (token) =>
      `${installLines(pool.url, token).linux} --name served --cpus 1 --attribute 'Note=100% "sure" $HOME'`;
    expect(await inside(line("wrong")).ended).toMatchObject({
      code: 77,
      stderr: expect.stringContaining("token is wrong"),
    });
    const token = (await pool.ok(["enrol", "--room", "served"])).trim();
    for (const turn of ["install", "reinstall"])
      expect(await inside(line(token)).ended, turn).toMatchObject({ code: 0, stderr: "" });
    const unit = textIn(root, "etc/systemd/system/gleaner-agent.service");
    expect([unit.includes(token), textIn(bin, "calls")]).toEqual([
      false,
      expect.stringContaining("enable gleaner-agent\nrestart gleaner-agent\n"),
    ]);
    expect(await inside("mount -n -t tmpfs none /run && systemd-analyze verify gleaner-agent.service").ended).toEqual({
      code: 0,
      stdout: "",
      stderr: "",
    });

    const words = /^ExecStart=(.*)/m
      .exec(unit)[1]
      .match(/"(\\.|[^"])*"/g)
      .map((word) => JSON.parse(word).replace(/([%$])\1/g, "$1"));
    const service = inside(`exec ${words.map((word) => `'${word}'`).join(" ")}`);
    await service.says(/Connected to \S+ as served/);
    expect((await pool.machine("served")).ad).toMatchObject({ Cpus: 1, Note: '100% "sure" $HOME' });
    expect((await inside("setpriv --reuid=65534 /usr/local/bin/gleaner-agent pause 1h").ended).stdout).toContain(
      "Paused until",
    );
    const [, tray, socket] = /^Exec=(\S+) (\S+)$/m.exec(textIn(root, "etc/xdg/autostart/gleaner-agent.desktop"));
    expect((await inside(`setpriv --reuid=65534 test -x ${tray} -a -w ${socket}`).ended).code).toBe(0);
    await pool.ok(["room", "update", "served", "--bundle", "next.cjs"], {
      cwd: pool.project({ "next.cjs": `${BUNDLE}\n` }),
    });
    expect((await service.ended).code).toBe(0);
    expect(readdirSync(join(root, "var/lib/gleaner-agent/bundles"))).toContain(`after-${hashOf(BUNDLE)}.cjs`);

    expect((await inside("/usr/local/bin/gleaner-agent uninstall").ended).code).toBe(0);
    expect([files(), textIn(bin, "calls")]).toEqual([before, expect.stringContaining("disable --now gleaner-agent")]);
  },
);

test.skipIf(lacks("curl"))("the line for trying the agent works as it is pasted (needs curl)", async () => {
  await pool.ok(["room", "set", "trial"]);
  const { trial } = installLines(pool.url, (await pool.ok(["enrol", "--room", "trial"])).trim());
  const home = pool.project({});

  const shell = pool.spawn(["sh", "-c", trial], { env: { HOME: home } });

  await shell.says(/Connected to \S+ as \S+ in room trial/);
  process.kill(Number(textIn(home, "gleaner-agent/pid")));
  expect((await shell.ended).code).toBe(0);
});
