import { describe, expect, test } from "vitest";
import { ClassAd, compile, evaluate, parseExpr, printExpr } from "@/lib/classad";
import {
  checkRunnable,
  destinationsFor,
  FileTree,
  inputsOf,
  readJobSpec,
  readRequirements,
  readWalltime,
  softwareAttributes,
} from "@/lib/model";
import { dryRunOf, kindOfDescription, memoryFolder, readDescription, submitFileOf } from "..";

const FILES = {
  run: "#!/bin/sh",
  "mpi.sh": "mpirun -np 8 ./run",
  "a/in": "1",
  "b/in": "2",
  "bin/tool": "3",
  "x=y;$(z)": "4",
};

function read(text, additions) {
  const folder = memoryFolder({ ...FILES, job: text });
  const description = readDescription("job", { folder, environment: {}, seed: 1 }, additions);
  checkRunnable(description.plan);
  return description;
}
const jobsOf = (text, additions) => {
  const { plan } = read(text, additions);
  return Array.from({ length: plan.size }, (_, index) => JSON.parse(JSON.stringify(dryRunOf(plan.job(index)))));
};
const withProgram = (text) => `&(executable=run)${text}`;
const jobOf = (text) => jobsOf(withProgram(text))[0];
const settingsOf = (text) => read(withProgram(text)).plan.job(0);

describe("the language", () => {
  test.each([
    [`a "b c" 'd' ""`, ["a", "b c", "d", ""]],
    [`"say ""hi""" 'it''s' "it's"`, ['say "hi"', "it's", "it's"]],
    [`^*a "b" 'c'* ^!d!!e^!`, [`a "b" 'c'`, "d!e"]],
    [`“a b” ‘c’ "“d”" “e"`, ["a b", "c", "“d”", "e"]],
    [`a (* (no) "comment *) "(* text *)"`, ["a", "(* text *)"]],
    [`$(TOP)/x $(TOP) # "/y" # z -"a"$(DEEP)`, ["/top/x", "/top/yz", "-a/top/deep"]],
    [`"$(TOP) $(Process) $ENV(HOME) $$(Name) # x"`, ["$(TOP) $(Process) $ENV(HOME) $$(Name) # x"]],
    [`"two\r\nlines"`, ["two\nlines"]],
  ])("the arguments %s", (typed, expected) => {
    const variables = '(rsl_substitution = (TOP "/top") (DEEP $(TOP)/deep))';
    expect(jobOf(`${variables}(arguments = ${typed})`).arguments).toEqual(expected);
  });

  test("a file as people save it gives the same job", () => {
    const typed = '\ufeff\r\n(* mine *)\r\n&\u00a0( Executable = "run" )\r\n\r\n\t("Job_Name"=x)(MEMORY>=2 GB)\r\n';
    expect(jobsOf(typed)).toEqual(jobsOf("&(executable=run)(jobname=x)(memory=2048)"));
    expect(jobsOf("(executable=run)")).toEqual(jobsOf("(&(executable=run))"));
  });

  test("it is known by its content", () => {
    expect(kindOfDescription("job.txt", "(* a *)\n&(Executable = run)")).toBe("jobs");
    expect(kindOfDescription("sort.ml", "(* a *)\nlet executable = 1")).toBeUndefined();
    expect(jobsOf("+Group = (1)\nexecutable = run\nqueue 2")).toHaveLength(2);
  });

  test.each([
    ["30", 1_800],
    ["2 hours", 7_200],
    ['"1 day, 3 hours"', 97_200],
    ['"1 week and 1h"', 608_400],
    ['"1,5 H"', 5_400],
    ["P1DT1M", 86_460],
    ["01:30:00", 5_400],
  ])("the walltime %s is %i seconds", (typed, seconds) => {
    expect(readWalltime(settingsOf(`(walltime=${typed})`))).toBe(BigInt(seconds));
  });
});

test("the plain attributes become those of a job", () => {
  const text = `(jobname='"$(x)"')(environment=(A "b 'c'")(D ""))(stdin=a/in)(stdout=o)(join=yes)(disk=2)(rerun=3)(priority=60)`;
  expect(jobOf(text)).toEqual({
    ProcId: 0,
    executable: "run",
    batch_name: '"$(x)"',
    environment: { A: "b 'c'", D: "" },
    input: "a/in",
    output: "o",
    error: "o",
    transfer_output_files: [],
    RequestDisk: 2_048,
    max_retries: 3,
    priority: 10,
  });
});

test("cputime yields to walltime, and what has no effect says so", () => {
  const both = read(withProgram("\n(cpuTime=90)\n(wallTime=10)\n(|(queue=a)(queue=b))"));
  expect(both.notices).toEqual([
    "job:4: queue has no effect here",
    "job:2: cpuTime is replaced by walltime, so it has no effect",
  ]);
  expect(readWalltime(both.plan.job(0))).toBe(600n);
  expect(readWalltime(settingsOf("(cputime=90)"))).toBe(5_400n);
});

test("inputs get the names and the modes that the description gives them", () => {
  const { plan } = read(`&(executable=bin/go)(stdin=piped)(executables=tool)
    (inputfiles=(bin/go run)(one a/in)(two file:b/in)(tool bin/tool)(piped mpi.sh)("x=y;$(z)" "12.345")(web "https://example.org/w?x=1"))`);
  const tree = new FileTree(Object.keys(FILES).map((path) => ({ kind: "file", path, hash: path, executable: false })));
  const { inputs, urls, nameOf } = inputsOf(plan.job(0), tree);
  expect(inputs.map(({ path, hash, executable }) => `${path} ${hash} ${executable}`).sort()).toEqual([
    "bin/go run true",
    "one a/in false",
    "piped mpi.sh false",
    "tool bin/tool true",
    "two b/in false",
    "x=y;$(z) x=y;$(z) false",
  ]);
  expect([urls[0].path, nameOf("run"), nameOf("mpi.sh")]).toEqual(["web", "bin/go", "piped"]);
  expect(readJobSpec(read("&(executable=/bin/echo)").plan.job(0)).executable).toEqual({
    path: "/bin/echo",
    transferred: false,
  });
});

test("outputs keep their folders, and standard output and the grid's log are not looked for among them", () => {
  const job = settingsOf('(stdout=log)(gmlog=gm)(outputfiles=(r/x "")(log "")(gm "")(plots/ "")("a;b" "c=d"))');
  expect(readJobSpec(job).outputFiles).toEqual(["r/x", "plots", "a;b"]);
  const places = ["r/x", "plots/1.png", "a;b"].map((path) => destinationsFor(job)({ role: "file", path }));
  expect(places).toEqual(["r/x", "plots/1.png", "c=d"]);
  expect(jobOf('(outputfiles=("/" ""))').transfer_output_files).toEqual(["./"]);
});

test("several jobs are one batch, share no settings and no output, and can be exported", () => {
  const text = `+(&(executable=/bin/echo)(count=4)(countpernode=2)(memory=9)(stdout=o))
    (&(executable=run)(stdout=o)(outputfiles=(r "")))(&(executable=run)(arguments=$(N)))`;
  const jobs = jobsOf(text, { before: [{ key: "N", value: "7" }], after: [{ key: "max_retries", value: "2" }] });
  const common = { executable: "run", max_retries: 2, transfer_output_files: [] };
  expect(jobs[0]).toMatchObject({ request_ranks: 4, output: "job-0/o", max_retries: 2 });
  expect(jobs.slice(1)).toEqual([
    { ...common, ProcId: 1, output: "job-1/o", transfer_output_files: ["r"], transfer_output_remaps: { r: "job-1/r" } },
    { ...common, ProcId: 2, arguments: ["7"] },
  ]);
  const plain = text.replace("$(N)", `'"$(N)" # x'`);
  expect(jobsOf(submitFileOf(read(plain).template))).toEqual(jobsOf(plain));
});

describe("slots", () => {
  const once = { RequestCpus: 8, RequestMemory: 800 };
  const ranks = (perNode, whole = false) => ({
    request_ranks: 8,
    ranks_per_node: perNode,
    whole_nodes: whole,
    RequestMemory: 100,
  });
  test.each([
    ["(executable=run)", once],
    ["(executable=run)(countpernode=8)", once],
    ["(executable=run)(countpernode=4)(exclusiveexecution=yes)", ranks(4, true)],
    ['(executable=run)(cpu_distribution="2ranks/node")', ranks(2)],
    ["(executable=run)(cpu_distribution=maxranks/node)", ranks("fit")],
    ["(executable=run)(runtimeenvironment=ENV/MPI/OPENMPI-4.1/GCC)", ranks("fit")],
    ["(executable=run)(runtimeenvironment=ENV/COMPILERS)", once],
    ["(executable=mpi.sh)(countpernode=4)", once],
    ['(executable=/bin/sh)(arguments=mpi.sh)(inputfiles=(mpi.sh ""))(runtimeenvironment=MPICH)', once],
    ["(executable=/usr/bin/mpirun)(countpernode=2)", once],
    [
      "(executable=run)(exclusiveexecution=yes)",
      { ...once, RequestCpus: expect.stringMatching(/^max.*8.*TARGET.Cpus/) },
    ],
  ])("eight, with %s", (text, expected) => {
    const [{ RequestCpus, RequestMemory, request_ranks, ranks_per_node, whole_nodes }] = jobsOf(
      `&(count=8)(memory=100)${text}`,
    );
    expect({ RequestCpus, RequestMemory, request_ranks, ranks_per_node, whole_nodes }).toEqual(expected);
  });

  test("a script that is kept on one machine is told so", () => {
    expect(read("&(executable=mpi.sh)(count=8)(countpernode=4)").notices).toEqual([
      expect.stringContaining("job:1: count: mpi.sh starts its own ranks, so all 8 slots are on one machine"),
    ]);
  });
});

describe("runtime environments", () => {
  const MACHINES = {
    old: softwareAttributes(["APPS/BIO/BLAST-2.9", "python-2.7"]),
    both: softwareAttributes(["apps/bio/blast-1.0", "apps/bio/blast-2.10.0", "ENV/MPI/OPENMPI-4.1/GCC"]),
    other: softwareAttributes(["APPS/BIO/BLASTER-3", "APPS/BIO/BLAST-2.b"]),
    pc: { HasPython: "true", Arch: '"X86_64"' },
  };
  const adOf = (texts) => {
    const ad = new ClassAd();
    for (const [name, text] of Object.entries(texts)) ad.set(name, parseExpr(text));
    return ad;
  };

  test.each([
    ["(RTE=APPS/BIO/BLAST)", "old both other"],
    ["(RTE=Apps/Bio/Blast-2.9)", "old"],
    ["(RTE>=APPS/BIO/BLAST-2.10)", "both"],
    ["(RTE>APPS/BIO/BLAST-2.8)", "old both"],
    ["(RTE<APPS/BIO/BLAST-2.9)", "both"],
    ["(RTE<=APPS/BIO/BLAST-2.9)", "old both"],
    ["(RTE!=APPS/BIO/BLAST-1.0)", "old other pc"],
    ["(RTE=ENV/PYTHON)", "old pc"],
    ["(RTE!=python)", "both other"],
    ["(RTE>=python-3)", ""],
    ["(RTE=openmpi)", "both"],
    ["(RTE=python)(RTE=APPS/BIO/BLAST)", "old"],
    ["(|(RTE=APPS/BIO/BLASTER)(&(RTE=python)(architecture=amd64)))", "other pc"],
  ])("%s suits: %s", (text, expected) => {
    const requirements = compile(readRequirements(settingsOf(text.replaceAll("RTE", "runTimeEnvironment"))));
    const suits = (name) => evaluate(requirements, new ClassAd(), adOf(MACHINES[name]), { nowSeconds: 0 }) === true;
    expect(Object.keys(MACHINES).filter(suits).join(" ")).toBe(expected);
  });

  test("a name stays text in the requirement", () => {
    const job = settingsOf("(runtimeenvironment='a)||$(b)')");
    expect(printExpr(job.expression("requirements"), "submit")).toMatch(/^hasSoftware\(Software, ?"a\)\|\|\$\(b\)"\)$/);
  });
});
