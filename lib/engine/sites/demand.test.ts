import { describe, expect, test } from "vitest";
import { onCancel, onHold, onRelease, onSetMachine, onSetRules, onSetShare } from "..";
import { poolWithSite } from "../testing/site-story";
import { exited, pc } from "../testing/story";

const MPI = { software: ["openmpi"] };
const ranks = (count, lines = "") => `request_ranks = ${count}\n${lines}\nqueue`;

describe("a pilot is sent", () => {
  test("once work has waited past the threshold, and only once", () => {
    const pool = poolWithSite().submit("queue 3").pass(295);
    expect(pool.sizes).toEqual([]);
    expect(pool.pass(5).sizes).toEqual(["1x3"]);
    expect(pool.wait(10).visit().restart().wait(10).visit().states).toEqual(["queued"]);
    expect(pool.boot(1).counts(1)).toEqual({ active: 3 });
  });

  test.each([
    ["held jobs", "hold = true\nqueue 3"],
    ["another system", 'requirements = OpSys == "WINDOWS"\nqueue'],
    ["more cores than a node has", "request_cpus = 9\nqueue"],
    ["more memory than a node has", "request_memory = 17 GB\nqueue"],
    ["a GPU", "request_gpus = 1\nqueue"],
    ["more time than the site gives", "request_walltime = 4 h\nqueue"],
    ["jobs that are kept on campus", "run_at = Campus\nqueue"],
  ])("never for %s", (_, lines) => {
    expect(poolWithSite().submit(lines).wait(10).states).toEqual([]);
  });

  test("not for nodes that wait for their parents, nor for time spent on hold", () => {
    const pool = poolWithSite().workflow({ "w.dag": "JOB A job.sub\nJOB B job.sub\nPARENT A CHILD B" });
    expect(pool.wait(5).sizes).toEqual(["1x1"]);
    const held = poolWithSite().submit().steer(onHold, "1").wait(10).steer(onRelease, "1");
    expect(held.wait(4).sizes).toEqual([]);
    expect(held.wait(1).sizes).toEqual(["1x1"]);
  });

  test("only for what the desktops leave", () => {
    const pool = poolWithSite().add(pc("a", { cpus: 2 }));
    expect(pool.submit("queue 3").wait(4).end("1.0").wait(10).states).toEqual([]);
    expect(pool.submit("queue 5").wait(5).sizes).toEqual(["1x5"]);
  });

  test("on time, though a job that has just been evicted is at the head of the queue", () => {
    const pool = poolWithSite().add(pc("a")).submit("queue 3").wait(4);
    expect(pool.end("1.0", { kind: "evicted", reason: "The owner" }).cutOff("a").wait(1).sizes).toEqual(["1x3"]);
  });

  test("for no more than a user's limit or a licence lets run", () => {
    const limited = poolWithSite().do(onSetShare, { user: "amara", maxCores: 3 });
    expect(limited.submit("queue 20").overflow().wait(10).sizes).toEqual(["1x3"]);
    const licensed = poolWithSite().do(onSetRules, { limits: [{ name: "matlab", count: 2 }] });
    expect(licensed.submit("concurrency_limits = matlab\nqueue 20").wait(10).sizes).toEqual(["1x2"]);
  });

  test("to the next site when the first is full, and first to the one that the job ranks highest", () => {
    const pool = poolWithSite().site("big", { maxPilots: 1 }).submit('rank = Site == "big"\nqueue 10').wait(5);
    expect(pool.pilots.map(({ site, shape }) => `${site} ${shape.coresPerNode}`)).toEqual(["big 8", "hpc 2"]);
  });
});

describe("pilots are sized", () => {
  test.each([
    [{}, "queue 20", ["1x8", "1x8", "1x4"]],
    [{}, "request_cpus = 3\nqueue 3", ["1x6", "1x3"]],
    [{}, "request_memory = 6 GB\nqueue 3", ["1x2", "1x1"]],
    [{ nodesPerPilot: 2 }, "queue 20", ["2x8", "1x4"]],
    [{ wholeNodes: true }, "queue 9", ["1x8", "1x8"]],
    [{ workersPerNode: 2 }, "queue 3", ["1x8", "1x4"]],
    [{ maxPilots: 2 }, "queue 100", ["1x8", "1x8"]],
    [{ maxCores: 11 }, "queue 100", ["1x8", "1x3"]],
    [{ maxCores: 11, wholeNodes: true }, "queue 100", ["1x8"]],
    [{ maxCores: 14, workersPerNode: 2 }, "queue 100", ["1x8", "1x4"]],
    [{ maxRankMemoryMiB: 1_024 }, "request_memory = 2 GB\nqueue", []],
    [{}, "requirements = Cpus >= 8\nqueue", ["1x8"]],
  ])("at a site with %j, for %j", (settings, lines, sizes) => {
    const pool = poolWithSite(settings).submit(lines).wait(5);
    expect(pool.sizes).toEqual(sizes);
    expect(pool.wait(5).sizes).toEqual(sizes);
  });

  test.each([
    ["queue 2", { nodeMemoryMiB: 4_096, minutes: 240, workersPerNode: 2 }],
    ["request_memory = 10 GB\nqueue", { nodeMemoryMiB: 10_240, coresPerNode: 1 }],
    ["request_walltime = 30 min\nqueue 2", { minutes: 40 }],
    ["request_walltime = 30 min\nqueue 9", { minutes: 240 }],
    ["request_walltime = 236 min\nqueue", { minutes: 240 }],
  ])("in memory and time, for %j", (lines, shape) => {
    const pool = poolWithSite({ maxPilots: 1 }).submit(lines).overflow();
    expect(pool.pilot(1).shape).toMatchObject(shape);
    expect(pool.running).toHaveProperty(["1.0"]);
  });

  test("afresh for a job that outgrew its pilot's memory", () => {
    const pool = poolWithSite().submit().overflow().start("1.0");
    pool.end("1.0", { kind: "exceeded", limit: "memory", usedBytes: 3 * 2 ** 30, reason: "Too much", runSeconds: 5 });
    expect(pool.wait(5).pilots.map(({ shape }) => shape.nodeMemoryMiB)).toEqual([4_608]);
    expect(pool.trouble).toBeNull();
  });

  test("by workers, each of which gives its job all its cores", () => {
    const pool = poolWithSite({ workersPerNode: 2, maxPilots: 1 }).submit("queue 3").overflow();
    expect(pool.ordered("launch").map(({ resources }) => resources.cpus)).toEqual([4, 4]);
  });

  test("so that jobs which are known to be short share a core, unless one of them hangs", () => {
    const pool = poolWithSite().add(pc("a")).submit("queue 6").start("1.0");
    pool.end("1.0", exited(0, { usage: { runSeconds: 60 } })).do(onSetMachine, { name: "a", admin: "draining" });
    expect(pool.overflow().wait(5).sizes).toEqual(["1x1"]);
    expect(pool.wait(10).sizes).toEqual(["1x1", "1x1"]);
  });

  test("to a whole node for an exclusive job, which does not take a part of one instead", () => {
    const pool = poolWithSite().submit("queue 2").overflow().xrsl("(count=2)(exclusiveexecution=yes)");
    expect(pool.end("1.0").end("1.1").running).toEqual({});
    expect(pool.wait(5).visit().pilot(2).shape).toMatchObject({ coresPerNode: 8, nodeMemoryMiB: 16_384 });
    expect(pool.boot(2).ordered("launch").at(-1)).toMatchObject({ to: "hpc-2-0", resources: { cpus: 8 } });
    expect(
      poolWithSite()
        .add(pc("a", { cpus: 3 }))
        .xrsl("(exclusiveexecution=yes)")
        .machine("a").free.cpus,
    ).toBe(0);
  });
});

describe("a pilot that has not started", () => {
  test("is withdrawn when its work goes, the newest first", () => {
    const pool = poolWithSite().submit("queue 8").submit("queue 8").wait(5).visit();
    expect(pool.steer(onCancel, "1").pass(5).states).toEqual(["queued", "leaving"]);
    expect(
      pool
        .add(pc("a", { cpus: 8 }))
        .pass(60)
        .visit().scheduler.jobs,
    ).toEqual([]);
    expect([pool.visit().states, pool.trouble]).toEqual([["ended", "ended"], null]);
  });

  test("never reaches the scheduler if its work goes first", () => {
    const pool = poolWithSite().submit().wait(5).steer(onHold, "1").pass(5).visit();
    expect([pool.states, pool.scheduler.submissions]).toEqual([["ended"], 0]);
  });
});

describe("work does not wait for a busy pilot's node", () => {
  test("that never came", () => {
    const pool = poolWithSite({ nodesPerPilot: 2 }).submit("queue 16").wait(5).visit().boot(1, {}, 1);
    expect(pool.wait(5).sizes).toEqual(["2x8"]);
    expect(pool.wait(5).sizes).toEqual(["2x8", "1x8"]);
  });

  test("that is being drained", () => {
    const pool = poolWithSite({ wholeNodes: true }).submit().overflow();
    pool.do(onSetMachine, { name: "hpc-1-0", admin: "draining" });
    expect(pool.submit().wait(5).sizes).toEqual(["1x8", "1x8"]);
  });
});

describe("a gang", () => {
  test.each([
    [{}, ranks(4), "1x4", "4"],
    [{}, ranks(10), "2x5", "5 5"],
    [{}, ranks(17), "3x6", "6 6 5"],
    [{}, ranks(6, "ranks_per_node = 2"), "3x2", "2 2 2"],
    [{}, ranks(6, "memory_per_rank = 4 GB"), "2x3", "3 3"],
    [{}, ranks(6, "cores_per_rank = 2"), "2x6", "3 3"],
    [{}, ranks(10, "whole_nodes = true"), "2x8", "8 2"],
    [{ wholeNodes: true }, ranks(10), "2x8", "8 2"],
    [{ workersPerNode: 2 }, ranks(3), "2x8", "2 1"],
    [{}, "universe = parallel\nmachine_count = 3\nrequest_cpus = 2\nqueue", "3x2", "  "],
  ])("gets one pilot that holds it whole, at a site with %j, for %j", (settings, lines, size, layout) => {
    const pool = poolWithSite({ ...MPI, ...settings })
      .submit(lines)
      .wait(10);
    expect(pool.sizes).toEqual([size]);
    expect(pool.pilot(1).shape.wholeNodes).toBe(lines.includes("whole_nodes") || settings.wholeNodes === true);
    const { nodes } = pool.visit().boot(1).attemptOf("1.0").record;
    expect(nodes.map((node) => node.ranks).join(" ")).toBe(layout);
  });

  test.each([
    [{ maxRanks: 8 }, ranks(9), "does not take it: the job asks for 9 ranks, and it allows 8"],
    [{ maxRankMemoryMiB: 1_024 }, ranks(2, "memory_per_rank = 2 GB"), /does not take it: .*2 GB.* allows 1 GB/],
    [{ maxCores: 16 }, ranks(24), "may be asked for 16 cores in all, and it needs 24 there"],
    [{}, ranks(18, "ranks_per_node = 9"), "has nodes of 8 cores and 16 GB, on which it cannot be laid out"],
    [{ software: [] }, ranks(2), /is ruled out by .*MPI/],
  ])("gets none at a site with %j, for %j", (settings, lines, objection) => {
    const pool = poolWithSite({ ...MPI, ...settings })
      .submit(`run_at = hpc\n${lines}`)
      .wait(5);
    expect(pool.states).toEqual([]);
    expect(pool.why("1.0").summary).toMatch(objection);
  });

  test("starts only when all the nodes are there, which no serial job takes meanwhile", () => {
    const pool = poolWithSite(MPI).submit(ranks(16)).wait(5).visit().submit().boot(1, {}, 1).pass(60);
    expect([pool.running, pool.sizes]).toEqual([{}, ["2x8"]]);
    expect(pool.why("1.0").summary).toMatch("a pilot's nodes are starting at hpc");
    expect(pool.boot(1, {}, 1).layout("1.0")).toBe("hpc-1-0:8 hpc-1-1:8");
  });

  test("never spans two pilots, and one whose node does not come has failed", () => {
    const pool = poolWithSite(MPI)
      .submit(`${ranks(16)} 2`)
      .wait(5)
      .visit()
      .boot(1, {}, 1)
      .boot(2, {}, 1);
    expect(pool.running).toEqual({});
    expect(pool.wait(10).trouble).toMatchObject({ message: "No agent came from 1 of its 2 nodes", failures: 1 });
  });

  test("that is too large for every room is accepted if a site can take it", () => {
    const pool = poolWithSite({ ...MPI, maxRanks: 16 }).room({ parallel: { maxRanks: 4 } });
    expect(pool.submit(ranks(16)).wait(5).sizes).toEqual(["2x8"]);
    expect(() => pool.submit(ranks(17))).toThrow(/the room lab allows 4; the site hpc does not take it/);
  });

  test("is not starved by serial work that would refill the site as each pilot leaves", () => {
    const pool = poolWithSite({ ...MPI, maxCores: 16 })
      .submit("queue 100")
      .wait(5)
      .visit();
    pool.submit(ranks(16)).wait(5).exit(1).pass(60).visit().site("hpc");
    expect(pool.pass(5).sizes).toEqual(["1x8"]);
    expect(pool.exit(2).visit().site("hpc").pass(5).sizes).toEqual(["2x8"]);
  });
});
