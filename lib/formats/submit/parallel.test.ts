import { expect, test } from "vitest";
import { checkRunnable, Plan } from "@/lib/model";
import { jobsOf, read } from "../testing/read";

const filesWith = (lines) => ({ "job.sub": `executable = solver\n${lines}\nqueue`, solver: "", openmpiscript: "" });
const PAIR = "universe = parallel\nmachine_count = 2";

test.each([
  ["universe = parallel", "job.sub:2: universe: a parallel job needs a machine_count"],
  ["request_ranks = 1.024", 'job.sub:2: request_ranks: expected a whole number from 1 to 100,000, but found "1.024"'],
  ["request_ranks = 4\nranks_per_node = 2.5", "job.sub:3: ranks_per_node: expected a whole number"],
  ["request_ranks = 4\nrequest_memory = 1 GB", "job.sub:3: request_memory: beside request_ranks this could mean"],
  [`${PAIR}\nqueue\nrequest_ranks = 2`, "either all the queue statements make one parallel job, or none does"],
  [`${PAIR}\n+ParallelShutdownPolicy = WAIT_FOR_ALL`, 'job.sub:4: +ParallelShutdownPolicy: expected "WAIT_FOR_ALL"'],
  [`${PAIR}\n+ParallelShutdownPolicy = "WAITFORALL"`, 'job.sub:4: +ParallelShutdownPolicy: expected "WAIT_FOR_ALL"'],
  ["request_ranks = 4\nexecutable = /usr/bin/mpirun\ntransfer_executable = false", "your own program, not mpirun"],
])("a dry run refuses %j", (lines, message) => {
  expect(() => jobsOf(filesWith(lines))).toThrow(message);
});

test.each([
  ["machine_count = 4", ["job.sub:2: machine_count has no effect without universe = parallel or request_ranks"]],
  ["Whole_Nodes = true", ["job.sub:2: Whole_Nodes has no effect without universe = parallel or request_ranks"]],
  [`${PAIR}\nexecutable = openmpiscript`, [expect.stringMatching(/^job.sub:4: openmpiscript .* give request_ranks$/)]],
  [`${PAIR}\nwhole_nodes = true\n+ParallelShutdownPolicy = "wait_for_all"`, []],
  ["request_ranks = 4\nmachine_count = 2\nnode_coupling = loose", []],
])("%j gets the notices %j", (lines, notices) => {
  const reading = read(filesWith(lines));
  checkRunnable(reading.plan);
  expect(reading.notices).toEqual(notices);
});

test("a request_ranks that is left blank counts as none", () => {
  expect(read(filesWith(`request_ranks =\n${PAIR}\nqueue`)).plan.jobs).toBe(1);
});

test("$(NODE) is a node's number beside request_ranks too", () => {
  const { plan } = read(filesWith("request_ranks = 4\noutput = out.$(NODE)"));
  expect([0, 1].map((node) => plan.job(0, undefined, node).text("output"))).toEqual(["out.0", "out.1"]);
});

test("a program is not started by another MPI's launcher", () => {
  const { template } = read(filesWith("request_ranks = 4\nmpi = mpich"));
  const checkBuiltWith = (mpi) => () => checkRunnable(new Plan({ ...template, mpis: { solver: mpi } }, 1));
  expect(checkBuiltWith("openmpi")).toThrow('job.sub:3: mpi: "solver" was built with openmpi, not mpich');
  expect(checkBuiltWith("mpich")).not.toThrow();
});
