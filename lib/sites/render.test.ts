import { expect, test } from "vitest";
import { SITE_KINDS } from "@/lib/model";
import { checkRequestTerms, renderPilot } from "./index";
import { requestOf, siteOf, TOKEN } from "./testing/site";

/** What the scheduler reads, without the script. */
function requestIn(kind, text) {
  if (kind === "arc") return text.slice(1, text.indexOf("\n(*")).split("\n ");
  if (kind === "htcondor") return text.slice(0, text.indexOf("\n\n")).split("\n");
  const mark = { slurm: "#SBATCH ", sge: "#$ " }[kind] ?? "#PBS ";
  const [, ...head] = text.slice(0, text.indexOf("\nexec ")).split("\n");
  return head.map((line) => (line.startsWith(mark) ? line.slice(mark.length) : `unmarked: ${line}`));
}

function rendered(kind, terms = {}, shape = {}) {
  checkRequestTerms(siteOf(kind, terms));
  return requestIn(kind, renderPilot(siteOf(kind, terms), requestOf(shape)));
}

/** The lines that are the same for every shape, of 90 minutes. */
const ALWAYS = {
  slurm: ["--job-name=gl7", "--time=01:30:00", "--no-requeue", "--output=output"],
  torque: ["-N gl7", "-l walltime=01:30:00", "-S /bin/sh", "-r n", "-m n", "-j oe", "-o output"],
  pbspro: ["-N gl7", "-l walltime=01:30:00", "-S /bin/sh", "-r n", "-m n", "-j oe", "-o output"],
  sge: ["-N gl7", "-l h_rt=01:30:00", "-S /bin/sh", "-r n", "-cwd", "-j y", "-o output"],
  htcondor: [
    "request_memory = 4096MB",
    "periodic_remove = (JobStatus == 2 && time() - EnteredCurrentStatus > 5400) || (JobStatus == 1 && NumJobStarts > 0)",
    "want_graceful_removal = true",
    "job_max_vacate_time = 120",
    "executable = /bin/sh",
    "transfer_executable = false",
    "arguments = pilot.sh",
    "should_transfer_files = yes",
    "transfer_input_files = pilot.sh",
    'transfer_output_files = ""',
    "skip_filechecks = true",
    "stream_output = true",
    "batch_name = gl7",
    "queue",
  ],
  arc: [
    '(jobname="gl7")',
    '(walltime="5400")',
    '(executable="/bin/sh")',
    '(arguments="pilot.sh")',
    '(inputfiles=("pilot.sh" ""))',
    '(outputfiles=("output" ""))',
    '(stdout="output")',
    '(stderr="output")',
  ],
};

const ONE_SLOT = "universe = vanilla; output = output";
const THREE_SLOTS =
  'universe = parallel; machine_count = 3; +ParallelShutdownPolicy = "WAIT_FOR_ALL"; output = output.$(Node)';
const WHOLE_SLOT = "request_cpus = max({8, TARGET.TotalCpus ?: 0}); requirements = (TARGET.Cpus == TARGET.TotalCpus)";

// Each node has 8 cores and 4096 MiB. Grid Engine, Torque, HTCondor and ARC have no word for a worker.
// prettier-ignore
const REQUESTS = [
  ["slurm", "packed", 1, 1, "--nodes=1; --ntasks-per-node=1; --cpus-per-task=8; --mem=4096M"],
  ["slurm", "packed", 1, 4, "--nodes=1; --ntasks-per-node=4; --cpus-per-task=2; --mem=4096M"],
  ["slurm", "packed", 3, 1, "--nodes=3; --ntasks-per-node=1; --cpus-per-task=8; --mem=4096M"],
  ["slurm", "packed", 3, 4, "--nodes=3; --ntasks-per-node=4; --cpus-per-task=2; --mem=4096M"],
  ["slurm", "whole", 1, 1, "--nodes=1; --ntasks-per-node=1; --cpus-per-task=8; --mem=4096M; --exclusive"],
  ["slurm", "whole", 1, 4, "--nodes=1; --ntasks-per-node=4; --cpus-per-task=2; --mem=4096M; --exclusive"],
  ["slurm", "whole", 3, 1, "--nodes=3; --ntasks-per-node=1; --cpus-per-task=8; --mem=4096M; --exclusive"],
  ["slurm", "whole", 3, 4, "--nodes=3; --ntasks-per-node=4; --cpus-per-task=2; --mem=4096M; --exclusive"],
  ["torque", "packed", 1, 1, "-l nodes=1:ppn=8; -l mem=4096mb"],
  ["torque", "packed", 1, 4, "-l nodes=1:ppn=8; -l mem=4096mb"],
  ["torque", "packed", 3, 1, "-l nodes=3:ppn=8; -l mem=12288mb"],
  ["torque", "packed", 3, 4, "-l nodes=3:ppn=8; -l mem=12288mb"],
  ["torque", "whole", 1, 1, "-l nodes=1:ppn=8; -l mem=4096mb; -n"],
  ["torque", "whole", 1, 4, "-l nodes=1:ppn=8; -l mem=4096mb; -n"],
  ["torque", "whole", 3, 1, "-l nodes=3:ppn=8; -l mem=12288mb; -n"],
  ["torque", "whole", 3, 4, "-l nodes=3:ppn=8; -l mem=12288mb; -n"],
  ["pbspro", "packed", 1, 1, "-l select=1:ncpus=8:mpiprocs=1:mem=4096mb; -l place=scatter"],
  ["pbspro", "packed", 1, 4, "-l select=1:ncpus=8:mpiprocs=4:mem=4096mb; -l place=scatter"],
  ["pbspro", "packed", 3, 1, "-l select=3:ncpus=8:mpiprocs=1:mem=4096mb; -l place=scatter"],
  ["pbspro", "packed", 3, 4, "-l select=3:ncpus=8:mpiprocs=4:mem=4096mb; -l place=scatter"],
  ["pbspro", "whole", 1, 1, "-l select=1:ncpus=8:mpiprocs=1:mem=4096mb; -l place=scatter:excl"],
  ["pbspro", "whole", 1, 4, "-l select=1:ncpus=8:mpiprocs=4:mem=4096mb; -l place=scatter:excl"],
  ["pbspro", "whole", 3, 1, "-l select=3:ncpus=8:mpiprocs=1:mem=4096mb; -l place=scatter:excl"],
  ["pbspro", "whole", 3, 4, "-l select=3:ncpus=8:mpiprocs=4:mem=4096mb; -l place=scatter:excl"],
  ["sge", "packed", 1, 1, "-pe smp 8; -l mem_free=512M"],
  ["sge", "packed", 1, 4, "-pe smp 8; -l mem_free=512M"],
  ["sge", "packed", 3, 1, "-pe smp 24; -l mem_free=512M"],
  ["sge", "packed", 3, 4, "-pe smp 24; -l mem_free=512M"],
  ["sge", "whole", 1, 1, "-pe smp 8; -l mem_free=512M; -l exclusive=true"],
  ["sge", "whole", 1, 4, "-pe smp 8; -l mem_free=512M; -l exclusive=true"],
  ["sge", "whole", 3, 1, "-pe smp 24; -l mem_free=512M; -l exclusive=true"],
  ["sge", "whole", 3, 4, "-pe smp 24; -l mem_free=512M; -l exclusive=true"],
  ["htcondor", "packed", 1, 1, `${ONE_SLOT}; request_cpus = 8`],
  ["htcondor", "packed", 1, 4, `${ONE_SLOT}; request_cpus = 8`],
  ["htcondor", "packed", 3, 1, `${THREE_SLOTS}; request_cpus = 8`],
  ["htcondor", "packed", 3, 4, `${THREE_SLOTS}; request_cpus = 8`],
  ["htcondor", "whole", 1, 1, `${ONE_SLOT}; ${WHOLE_SLOT}`],
  ["htcondor", "whole", 1, 4, `${ONE_SLOT}; ${WHOLE_SLOT}`],
  ["htcondor", "whole", 3, 1, `${THREE_SLOTS}; ${WHOLE_SLOT}`],
  ["htcondor", "whole", 3, 4, `${THREE_SLOTS}; ${WHOLE_SLOT}`],
  ["arc", "packed", 1, 1, '(count="8"); (countpernode="8"); (memory="512")'],
  ["arc", "packed", 1, 4, '(count="8"); (countpernode="8"); (memory="512")'],
  ["arc", "packed", 3, 1, '(count="24"); (countpernode="8"); (memory="512")'],
  ["arc", "packed", 3, 4, '(count="24"); (countpernode="8"); (memory="512")'],
  ["arc", "whole", 1, 1, '(count="8"); (countpernode="8"); (memory="512"); (exclusiveexecution="yes")'],
  ["arc", "whole", 1, 4, '(count="8"); (countpernode="8"); (memory="512"); (exclusiveexecution="yes")'],
  ["arc", "whole", 3, 1, '(count="24"); (countpernode="8"); (memory="512"); (exclusiveexecution="yes")'],
  ["arc", "whole", 3, 4, '(count="24"); (countpernode="8"); (memory="512"); (exclusiveexecution="yes")'],
];

test.each(REQUESTS)("%s, %s, %i nodes of %i workers", (kind, packing, nodes, workersPerNode, expected) => {
  const lines = rendered(kind, {}, { nodes, workersPerNode, wholeNodes: packing === "whole" });
  expect(lines.sort()).toEqual([...ALWAYS[kind], ...expected.split("; ")].sort());
});

test("one core of Grid Engine needs no parallel environment", () => {
  expect(rendered("sge", {}, { coresPerNode: 1, workersPerNode: 1 }).join()).not.toContain("-pe");
});

test("a wall time of days is written in hours, and memory by the slot is rounded up", () => {
  expect(rendered("slurm", {}, { minutes: 7_205 })).toContain("--time=120:05:00");
  expect(rendered("sge", {}, { nodeMemoryMiB: 1_001 })).toContain("-l mem_free=126M");
  expect(rendered("arc", {}, { nodeMemoryMiB: 1_001 })).toContain('(memory="126")');
});

const NAMED = { queue: "long", account: "phys-1" };

test.each([
  [
    "slurm",
    { ...NAMED, properties: ["fast", "ib"], directives: ['--comment="a b"'] },
    ["--partition=long", "--account=phys-1", "--constraint=fast&ib", '--comment="a b"'],
  ],
  [
    "torque",
    { ...NAMED, properties: ["fast", "gpus=1"], directives: ["-l qos=low"] },
    ["-l nodes=1:ppn=8:fast:gpus=1", "-q long", "-A phys-1", "-l qos=low"],
  ],
  [
    "pbspro",
    { ...NAMED, properties: ["fast", "arch=linux"], directives: ["-P cosmos"] },
    ["-l select=1:ncpus=8:mpiprocs=8:mem=4096mb:fast=true:arch=linux", "-q long", "-A phys-1", "-P cosmos"],
  ],
  [
    "sge",
    { ...NAMED, parallelEnvironment: "mpi*", properties: ["fast", "arch=lx-*"], directives: ["-P cosmos"] },
    ["-pe mpi* 8", "-l fast", "-l arch=lx-*", "-q long", "-A phys-1", "-P cosmos"],
  ],
  [
    "htcondor",
    { account: "phys-1", properties: ["HasAvx", 'Arch == "X86_64" || Big'], directives: ['+Project = "a b"'] },
    ['requirements = (HasAvx) && (Arch == "X86_64" || Big)', "accounting_group = phys-1", '+Project = "a b"'],
  ],
  [
    "arc",
    { ...NAMED, properties: ["ENV/NODEJS"], directives: ['priority="80"', '(disk="100")'] },
    ['(queue="long")', '(project="phys-1")', '(runtimeenvironment="ENV/NODEJS")', '(priority="80")', '(disk="100")'],
  ],
])("%s is given the queue, account and properties, and then the directives", (kind, terms, added) => {
  const usual = rendered(kind);
  expect(rendered(kind, terms).filter((line) => !usual.includes(line))).toEqual(added);
});

test.each(SITE_KINDS)("a request to %s that is only shown has no token", (kind) => {
  const shown = renderPilot(siteOf(kind), { ...requestOf(), token: undefined });
  expect(shown).toMatch(/GLEANER_ENROL=(ENROLMENT_TOKEN|\$\(cat )/);
  expect(requestIn(kind, renderPilot(siteOf(kind), requestOf())).join()).not.toContain(TOKEN);
});

test("nothing in the script ends the comment that shows it in xRSL", () => {
  const text = renderPilot(siteOf("arc", { nodeSetup: ["case $HOST in *) module load node ;; esac"] }), requestOf());
  expect(text.indexOf("*)")).toBe(text.length - "*)\n".length);
});

const ssh = (more) => ({ access: { by: "ssh", host: "login", port: 22, user: "me", hostKey: "none", ...more } });
const rest = (more) => ({ access: { by: "rest", url: "https://ce.example.edu", authority: null, ...more } });

test.each([
  ["slurm", { queue: "long jobs" }, 'The queue "long jobs" must be one word'],
  ["torque", { queue: "a,b" }, 'The queue "a,b" must be one word'],
  ["htcondor", { queue: "long" }, "HTCondor has no queues"],
  ["slurm", { account: "$(whoami)" }, "The account"],
  ["sge", { parallelEnvironment: "smp 8" }, "The environment"],
  ["slurm", { directives: ["#SBATCH --qos=low"] }, "without #SBATCH"],
  ["slurm", { directives: ["--qos=low\nmodule load x"] }, "must be one line"],
  ["slurm", { directives: ["--clusters=other"] }, "export SLURM_CLUSTERS"],
  ["htcondor", { directives: ["queue 5"] }, "must be like key = value"],
  ["htcondor", { directives: ["priority = 5 \\"] }, "must be one line"],
  ["htcondor", { directives: ['+JobBatchName = "mine"'] }, "the name by which a pilot is found"],
  ["htcondor", { directives: ['my.jobbatchname = "mine"'] }, "the name by which a pilot is found"],
  ["arc", { directives: ['(JobName="mine")'] }, "the name by which a pilot is found"],
  ["arc", { directives: ['(disk="100"'] }, 'must be like (name="value")'],
  ["torque", { properties: ["big mem"] }, "must be like bigmem"],
  ["pbspro", { properties: ["fast+2:ncpus=1"] }, "must be like bigmem or arch=linux"],
  ["htcondor", { properties: ["Memory >"] }, "must be an attribute or an expression"],
  ["htcondor", { properties: ["Big // and fast"] }, "without macros or comments"],
  ["slurm", { sharedFolders: ["apps"] }, "must be a full path"],
  ["slurm", { nodeSetup: ["module load \u001b[0m"] }, "has a control character"],
  ["slurm", { portalUrl: "pool.example.edu" }, "The portal's address"],
  ["arc", { loginSetup: ["module load arc"] }, "has no login"],
  ["arc", { access: { by: "local" } }, "at the address of its service"],
  ["arc", rest({ url: "http://ce.example.edu" }), "must be like https://"],
  ["arc", rest({ authority: "our own" }), "The authority's certificate cannot be read"],
  ["sge", rest(), "Grid Engine is reached by local commands or by ssh"],
  ["slurm", ssh({ host: "-v" }), "The host"],
  ["slurm", ssh({ user: "Ada Lovelace" }), "The user"],
  ["slurm", ssh({ port: 70_000 }), "The port"],
  ["slurm", ssh(), "The host key"],
])("%s refuses %j", (kind, terms, message) => {
  expect(() => checkRequestTerms(siteOf(kind, terms))).toThrow(message);
});
