// A batch's short jobs take turns in a sandbox. Each must find it as if it were new.

import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { holdsKeys } from "@/worker-agent/platform/linux/keyrings";
import { dropPrivileges, lockFreeUid } from "@/worker-agent/platform/linux/uids";
import { bashJob, sharedPool } from "./testing/fixtures";
import { textIn } from "./testing/folders";
import { ADD_KEY } from "./testing/keyring";
import { lacks } from "./testing/optional";

/** A batch's first jobs have new sandboxes, and must be quick for one to be kept. */
const IF_NEW = "[ -e /.gleaner ] || { echo new; exit; }";
const JOBS = 10;

describe.skipIf(lacks("root", "bwrap", "python3"))("short jobs (needs root, bwrap and python3)", () => {
  let pool, agent;
  sharedPool(async (shared) => {
    pool = shared;
    agent = await pool.agent("pc", { cpus: 1 });
  });

  const batchOf = (script, lines = "", more = {}) => ({
    ...bashJob(
      `${IF_NEW}\n${script}`,
      `pause_on_failures = false\navoid_failing_machines = false\n${lines}`,
      `queue ${JOBS}`,
    ),
    ...more,
  });

  /** What the jobs that had a kept sandbox have printed. */
  async function printedInKept(...batch) {
    const { cwd } = await pool.run(batchOf(...batch));
    const printed = Array.from({ length: JOBS }, (_, index) => textIn(cwd, `out.${index}`));
    return printed.filter((text) => text !== "new\n");
  }

  /** Submits a batch of which one job stays in a kept sandbox, and gives that job. */
  async function lingering(script, lines) {
    const { id, batch, cwd } = await pool.submit(batchOf(`echo kept\n${script}`, lines));
    const running = async () =>
      (await pool.api.call("listJobs", { batch, states: "active" })).jobs.map((job) => job.id);
    let job;
    const findJob = async () => {
      for (const each of await running()) if ((await pool.cli(["tail", each])).stdout.startsWith("kept")) job = each;
      return job;
    };
    await expect.poll(findJob).toBeDefined();
    return { id, job, cwd };
  }

  const LOOK = `ls -A /scratch /tmp /dev/shm/; stat -c '%a %U' . /tmp | sed "s/$(id -un)/own/"; ipcs | grep -c ^0x
grep -l 987654 /proc/[0-9]*/cmdline; umask; ulimit -n; trap -p; grep -E '^(SigBlk|CapEff|CapPrm|NoNewPrivs)' /proc/self/status; ls /proc/self/fd
python3 -ISc 'import os; print(os.listxattr("."), os.get_blocking(1), os.getsid(0) == os.getppid())'; env | grep -v GLEANER_JOB | sort`;

  test("each finds what a job in a new sandbox finds, whatever the one before has left", async () => {
    const { cwd } = await pool.run(bashJob(LOOK));
    const MESS = `touch left /tmp/left /dev/shm/more; mkdir -p deep/er; chmod 0 deep; (setsid sleep 987654 &); umask 0
python3 -ISc 'import os; os.set_blocking(1, False)'; touch /left /dev/left /.gleaner/left 2>/dev/null; ls -d /left /dev/left 2>/dev/null; true`;
    const printed = await printedInKept(`${LOOK}\n${MESS}`);
    expect(printed.length).toBeGreaterThan(1);
    expect(new Set(printed)).toEqual(new Set([textIn(cwd, "out.0")]));
  });

  test.each([
    ["System V's shared memory", "ipcmk -M 100 >/dev/null", "ipcs | grep -c ^0x", "0\n"],
    ["a message queue", "touch /dev/mqueue/queue", "ls /dev/mqueue | wc -l", "0\n"],
    ["a limit that it sets for its parent", "prlimit --pid $PPID --nofile=77", "ulimit -n | grep -cx 77", "0\n"],
    ["a key in the kernel's keyring", `python3 -ISc '${ADD_KEY}'`, "grep -c ticket /proc/keys", "0\n"],
    ["a flag of its folder", "chattr +A . || :", "lsattr -d . 2>/dev/null | grep -c A", "0\n"],
    ["another mode for its folders", "chmod 777 . /tmp", "stat -c %a . /tmp", "700\n700\n"],
    [
      "an attribute of its folder",
      `python3 -ISc 'import os; os.setxattr(".", "user.a", b"")' || :`,
      `python3 -ISc 'import os; print(os.listxattr("."))'`,
      "[]\n",
    ],
  ])("%s does not reach the next job", async (_, leave, look, clean) => {
    const printed = await printedInKept(`${look}\n${leave}`);
    expect(printed.length).toBeGreaterThan(1);
    expect(new Set(printed)).toEqual(new Set([clean]));
  });

  test("a uid that holds a key is given to no job until the key has been removed", async () => {
    const first = await lockFreeUid();
    const [program, ...words] = dropPrivileges(first.uid);
    execFileSync(program, [...words, "/usr/bin/python3", "-ISc", ADD_KEY]);
    first.release();
    expect(holdsKeys(first.uid)).toBe(true);
    for (const given = new Set(); ;) {
      const { uid, release } = await lockFreeUid();
      const wasClean = !holdsKeys(uid);
      release();
      expect(wasClean).toBe(true);
      if (given.has(uid)) break;
      given.add(uid);
    }
    await expect.poll(() => holdsKeys(first.uid)).toBe(false);
  });

  test("a job cannot end or read the process that starts the next", async () => {
    const script = "kill -9 -1 2>/dev/null; kill -9 1; kill -INT 1; kill -STOP 1; ls /proc/1/fd 2>&1 | grep -c denied";
    expect(new Set(await printedInKept(script))).toEqual(new Set(["1\n"]));
  });

  test("input, merged streams, filters and a large output are as elsewhere", async () => {
    const script = "exec > >(sleep 0.1; cat); read -r word; echo $word; seq 50000";
    const printed = await printedInKept(script, "input = word.txt", { "word.txt": "hello\n" });
    const numbers = Array.from({ length: 50_000 }, (_, index) => `${index + 1}\n`).join("");
    expect(printed.map((text) => text === `hello\n${numbers}`)).toEqual(expect.arrayContaining([true, true]));
    expect(new Set(printed).size).toBe(1);
    const merged = await printedInKept("echo a; echo b >&2; echo c > /dev/stdout", "error = out.$(Process)");
    expect(new Set(merged)).toEqual(new Set(["a\nb\nc\n"]));
  });

  test("exit codes, signals and programs that cannot start are told apart", async () => {
    const programs = {
      code: "#!/bin/sh\nexit 137\n",
      signal: "#!/bin/sh\nkill -9 $$\n",
      plain: "exit 3\n",
      lost: "#!/no/such\n",
      fine: "#!/bin/sh\n",
    };
    const order = [...Array(8).fill("fine"), "code", "signal", "plain", "lost", "fine"];
    const description = `executable = $(name)\navoid_failing_machines = false\nqueue name in (${order.join(", ")})`;
    const { batch } = await pool.run({ ...programs, "job.sub": description });
    const { jobs } = await pool.api.call("listJobs", { batch });
    expect(jobs.slice(8).map(({ state, reason }) => (state === "succeeded" ? state : reason))).toEqual([
      "Exited with code 137",
      expect.stringContaining("signal 9"),
      "Exited with code 3",
      expect.stringContaining("needs an interpreter"),
      "succeeded",
    ]);
  });

  test("one that turns out to be long has its files, a shell and its limits, and ends when it is cancelled", async () => {
    const { id, job } = await lingering("echo $RANDOM > mine; exec sleep 876543");
    expect(await pool.ok(["shell", job, "--", "ls"])).toBe("mine\nrun.sh\n");
    await pool.ok(["rm", id]);
    await expect.poll(() => isRunning("876543")).toBe(false);

    const greedy = "exec python3 -c 'import time; held = b\"x\" * 300_000_000; time.sleep(600)'";
    const failing = await pool.submit(batchOf(greedy, "grow_memory = false"));
    const stopped = async () =>
      (await pool.api.call("listJobs", { batch: failing.batch, states: "failed,held" })).jobs[0]?.reason;
    await expect.poll(stopped).toContain("memory");
    await pool.ok(["rm", failing.id]);
  });

  test("nothing is left of the sandboxes once the jobs have ended, or once the agent is killed", async () => {
    const left = () => ["attempts", "sandboxes"].flatMap((name) => readdirSync(join(agent.folder, name)));
    await expect.poll(left).toEqual([]);
    await lingering("exec sleep 765432");
    await agent.kill("SIGKILL");
    await expect.poll(() => isRunning("765432")).toBe(false);
  });
});

const isRunning = (seconds) =>
  readdirSync("/proc").some((pid) => {
    try {
      return readFileSync(`/proc/${pid}/cmdline`, "utf8") === `sleep\0${seconds}\0`;
    } catch {
      return false;
    }
  });
