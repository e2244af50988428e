import { expect, test } from "vitest";
import { onCancel, onChirp, onSetShare } from "..";
import { exited, pc, poolOf } from "../testing/story";

const node = (name, cpus = 2, rest = {}) => pc(name, { cpus, HasOpenMPI: true, HasMPICH: false, ...rest });
const three = (cpus) => poolOf(node("a", cpus), node("b", cpus), node("c", cpus));
const parallel = (count, lines = "") => `universe = parallel\nmachine_count = ${count}\n${lines}\nqueue`;
const idsOf = (orders) => orders.map(({ id }) => id);
const product = (role, path, hash) => ({ role, path, hash: hash.repeat(64), sizeBytes: 1, executable: false });

test("several queue statements make one job, whose nodes have their own settings and numbers", () => {
  const pool = poolOf(node("small", 1), node("large", 4, { HasData: true }), node("other", 1));
  pool.submit(
    `${parallel(2, "arguments = worker $(NODE)")}\nmachine_count = 1\narguments = store $(Node)\nrequest_cpus = 4\nqueue`,
  );
  expect(pool.counts(1)).toEqual({ active: 1 });
  expect(pool.ordered("launch").map(({ to, order, resources }) => [to, resources.cpus, ...order.arguments])).toEqual([
    ["small", 1, "worker", "0"],
    ["other", 1, "worker", "1"],
    ["large", 4, "store", "2"],
  ]);
  expect(pool.lastOrder.gang.hosts.map(({ name, cores }) => `${name}:${cores}`)).toEqual([
    "small:1",
    "other:1",
    "large:4",
  ]);
});

test("nodes share a machine only when there are too few", () => {
  expect(three().submit(parallel(3)).layout("1.0")).toBe("a b c");
  expect(three().submit(parallel(5)).layout("1.0")).toBe("a b c a b");
});

test("no node starts until all have staged, even across a restart", () => {
  const pool = three().submit(parallel(3)).ready("1.0", [0, 1]);
  expect(pool.ordered("start")).toEqual([]);
  pool
    .restart()
    .hello("c", [{ id: "1.0.1.2", phase: "ready" }])
    .hello("b", [{ id: "1.0.1.1", phase: "ready" }]);
  expect(pool.ordered("start")).toEqual([]);
  pool.hello("a", [{ id: "1.0.1", phase: "ready" }]);
  expect(idsOf(pool.ordered("start"))).toEqual(["1.0.1", "1.0.1.1", "1.0.1.2"]);
  expect(pool.job("1.0").starts).toBe(1);
});

test("the job ends with node 0 and its code, keeps every node's output, and frees its cores at once", () => {
  const pool = three(1).submit(parallel(3, "output = out\nerror = err.$(NODE)")).submit("queue 3").ready("1.0");
  const streams = (hash) => ({ products: [product("stdout", "stdout", hash), product("stderr", "stderr", hash)] });
  pool.endNode("1.0", 1, exited(0, streams("1"))).endNode("1.0", 0, exited(7, streams("0")));
  expect(idsOf(pool.ordered("stop"))).toEqual(["1.0.1.2"]);
  expect(pool.ordered("ack")).toEqual([]);
  pool.endNode("1.0", 2, exited(0, { exit: { signal: 9 }, ...streams("0") }));
  expect(pool.job("1.0")).toMatchObject({ state: "failed", exit: { code: 7 }, notices: [] });
  expect(pool.database.outputs.map(({ destination }) => destination)).toEqual([
    "out",
    "err.0",
    "out.node1",
    "err.1",
    "err.2",
  ]);
  expect(pool.counts(2)).toEqual({ active: 3 });
});

test("WAIT_FOR_ALL stops nobody, and names a node that failed", () => {
  const pool = three().submit(parallel(2, '+ParallelShutdownPolicy = "WAIT_FOR_ALL"')).ready("1.0").endNode("1.0", 0);
  expect([pool.ordered("stop"), pool.job("1.0").state]).toEqual([[], "active"]);
  expect(pool.endNode("1.0", 1, exited(3)).job("1.0")).toMatchObject({
    state: "succeeded",
    notices: ["Node 1, on b, exited with code 3"],
  });
});

test("losing one machine ends every node, and the gang runs again without spending a retry", () => {
  const pool = poolOf(node("a"), node("b")).submit(parallel(4)).ready("1.0").cutOff("b").pass(31);
  expect(idsOf(pool.ordered("kill"))).toEqual(["1.0.1", "1.0.1.2"]);
  expect(pool.job("1.0")).toMatchObject({ state: "queued", evictions: 1, failures: 0 });
  expect(pool.database.attempts.get("1.0.1").reason).toBe("Node 1, on b: The machine stopped answering");
  expect(pool.add(node("c")).layout("1.0")).toBe("a c a c");
  expect(pool.steer(onCancel, "1").pool.attempts.size).toBe(0);
});

test("the shared store survives a restart, applies a repeated append once, and is closed to other machines", () => {
  const pool = three().submit(parallel(2)).ready("1.0");
  const append = { verb: "append", shelf: "files", name: "list", content: btoa("x"), request: 1 };
  pool.reportNode(onChirp, "1.0", 0, append).reportNode(onChirp, "1.0", 1, append);
  pool
    .restart()
    .hello("a", [{ id: "1.0.1", phase: "running" }])
    .hello("c")
    .reportNode(onChirp, "1.0", 0, append);
  pool.do(onChirp, { ...pool.sender("c"), ...append, id: "1.0.1", request: 9 });
  pool.reportNode(onChirp, "1.0", 0, { ...append, verb: "get", request: 2 });
  expect(atob(pool.ordered("chirped").at(-1).content)).toBe("xx");
  expect(pool.ordered("chirped").map(({ to }) => to)).not.toContain("c");
  pool.reportNode(onChirp, "1.0", 0, { ...append, content: btoa("x".repeat(2 ** 21)), request: 3 });
  expect(pool.ordered("chirped").at(-1).error).toBe("A job's nodes may share at most 2 MB.");
});

test.each([
  ["request_ranks = 4", "a:4", [4]],
  ["request_ranks = 9", "a:4 b:4 c:1", [4, 4, 1]],
  ["request_ranks = 5\nranks_per_node = 2", "a:2 b:2 c:1", [2, 2, 1]],
  ["request_ranks = 4\nmachine_count = 2\nwhole_nodes = true", "a:2 b:2", [4, 4]],
  ["request_ranks = 3\ncores_per_rank = 2", "a:2 b:1", [4, 2]],
  ["request_ranks = 3\nmemory_per_rank = 5 GB", "a:1 b:1 c:1", [1, 1, 1]],
])("%j is laid out as %s", (lines, layout, cores) => {
  const pool = three(4).submit(`${lines}\nqueue`);
  expect([pool.layout("1.0"), pool.ordered("launch").map(({ resources }) => resources.cpus)]).toEqual([layout, cores]);
});

test("ranks that fit on one machine wait for one, and the user is told", () => {
  const pool = three()
    .submit('requirements = Machine == "a"\nqueue')
    .submit('requirements = Machine == "b"\nqueue')
    .submit('requirements = Machine == "c"\nqueue');
  expect(pool.advice("request_ranks = 2\nqueue")).toEqual([expect.stringMatching(/^All 2 ranks fit on one machine/)]);
  expect(pool.submit("request_ranks = 2\nqueue").layout("4.0")).toBeUndefined();
  expect(pool.end("2.0").layout("4.0")).toBe("b:2");
  expect(pool.ready("4.0").endNode("4.0", 0).job("4.0").notices).toEqual([expect.stringMatching(/ran on one machine/)]);
});

test.each([
  [{ maxRanks: 4 }, "request_ranks = 6", "the job asks for 6 ranks, and the room lab allows 4"],
  [{ sizes: [2, 4] }, "request_ranks = 3", "the job asks for 3 ranks, and the room lab allows 2 or 4"],
  [
    { maxRankMemoryMiB: 1024 },
    "request_ranks = 2\nmemory_per_rank = 2GB",
    "asks for 2 GB per rank, and the room lab allows 1 GB",
  ],
  [
    { maxNodeMemoryMiB: 3072 },
    "request_ranks = 4\nranks_per_node = 2\nmemory_per_rank = 2GB",
    "asks for 4 GB per node, and the room lab allows 3 GB",
  ],
  [{}, "request_ranks = 4\nrequest_cpus = 4", "request_cpus: beside request_ranks this could mean"],
  [{}, "request_ranks = 4\nranks_per_node = 4\nmachine_count = 4", "4 ranks at 4 per node make 1 node, not 4"],
  [{}, "request_ranks = 2\nrequest_walltime = 90", "expected a time such as 90 min"],
  [{}, "universe = parallel\nmachine_count = 2\nqueue\nuniverse = vanilla", "either all the queue statements"],
  [{}, "universe = parallel\nmachine_count = 1500\nqueue", "at most 2,000 nodes"],
])("a room with %j refuses %j", (terms, lines, message) => {
  expect(() => three().room({ parallel: terms }).submit(`${lines}\nqueue`)).toThrow(message);
});

test("a room's limits are in its machines' ads, and steer a job to a room that allows it", () => {
  const pool = three(4).room({ parallel: { maxRanks: 2 } });
  pool
    .room({ name: "hall", parallel: { wholeNodes: true, maxNodeMemoryMiB: 2048 } })
    .addTo("hall", node("x", 4), node("y", 4));
  expect(pool.machine("x").ad.toTexts()).toMatchObject({
    WholeNodesOnly: "true",
    MaxMemoryPerNode: "2048",
    NetworkKind: '"ethernet"',
  });
  expect(pool.submit("request_ranks = 3\nmemory_per_rank = 1GB\nqueue").layout("1.0")).toBe("x:2 y:1");
  expect(pool.machine("y").free.cpus).toBe(0);
});

test("a gang stays inside one network group, and why gives the numbers", () => {
  const pool = poolOf(node("a")).room({ name: "hall" }).addTo("hall", node("x")).submit("request_ranks = 3\nqueue");
  expect(pool.why("1.0").summary).toMatch(
    /it needs 3 ranks in one network group, and the largest, lab, has room for 2/,
  );
  expect(pool.room({ name: "hall", parallel: { group: "lab" } }).layout("1.0")).toBe("a:2 x:1");
});

test.each([parallel(2, "request_cpus = 2"), "request_ranks = 2\nranks_per_node = 1\nwhole_nodes = true\nqueue"])(
  "%j counts all its cores against a user's ceiling, and why says that it cannot run",
  (lines) => {
    const pool = three().do(onSetShare, { user: "amara", maxCores: 3 });
    const numbers = "the job asks for 4 cores, and amara may use 3 at once.";
    expect(pool.advice(lines)).toEqual([`A parallel job will wait, because ${numbers}`]);
    expect(pool.submit(lines).why("1.0").summary).toBe(`Job 1.0 cannot run, because ${numbers}`);
  },
);

test("a classroom takes gangs only once it opts in, and can set its owners' policy aside for them alone", () => {
  const pool = poolOf()
    .room({ preset: "classroom", start: "false" })
    .add(node("a"))
    .submit(parallel(1))
    .submit("queue");
  expect(pool.why("1.0").summary).toMatch(/no room with machines takes parallel jobs/);
  expect(pool.room({ parallel: { accepts: true } }).running).toEqual({});
  expect(pool.room({ parallel: { overridesOwner: true } }).running).toEqual({ "1.0": "a" });
});

test("a fast network takes tightly coupled jobs first, and others only if they are short", () => {
  const pool = poolOf(node("slow"))
    .room({ name: "fast", parallel: { network: "infiniband", serialMinutes: 30 } })
    .addTo("fast", node("ib", 8));
  expect(pool.submit(parallel(1)).layout("1.0")).toBe("ib");
  pool.submit(parallel(2, "node_coupling = loose")).submit(parallel(1, "node_coupling = loose"));
  pool.submit("queue").submit("request_walltime = 31 min\nqueue").submit("request_walltime = 0:30:00\nqueue");
  expect(pool.running).toEqual({ "1.0": "ib", "2.0": "slow", "6.0": "ib" });
  expect(pool.submit('requirements = Room == "fast"\nqueue').why("7.0").summary).toMatch(
    /fast network is kept .* at most 30 min/,
  );
});

test("sleeping machines are woken for a gang, and those that it has do not sleep meanwhile", () => {
  const pool = three(1).drowse("b", "c").submit(parallel(3)).pass(5);
  expect(pool.whose("waking")).toEqual(["b", "c"]);
  expect(pool.hello("b").drowse("b").hello("c").layout("1.0")).toBe("a b c");
});
