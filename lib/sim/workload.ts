import type { AdTexts } from "@/lib/classad";
import {
  currentRevisionOf,
  onEdit,
  onRevise,
  onReviseWorkflow,
  onSetRules,
  onSetShare,
  type Pool,
  type RevisingWorkflow,
  type Workflow,
} from "@/lib/engine";
import { memoryFolder, readDescription } from "@/lib/formats";
import type { Instant, MachineFacts, RevisionTarget, Template } from "@/lib/model";
import type { MemoryDatabase } from "./memory-database";
import { REVISION_MARK } from "./order-oracle";
import type { RandomChoices } from "./random-choices";
import { batchToRevise, nextRevision, workflowToRevise } from "./revisions";
import { storeTexts, type Texts } from "./workflows";

export const USERS = ["amara", "bo", "chen"] as const;

/** Each line is one of a description's choices. Together they reach every kind of shape that the matchmaker indexes. */
const CHOICES: [string, ...string[]][] = [
  ["", "", "request_cpus = 2", "request_cpus = 1 + $(Process) % 2", "request_cpus = TARGET.Cpus / 2"],
  ["", "request_memory = 1GB", "request_memory = 512 * (1 + NumJobStarts % 3)", "request_disk = 40GB"],
  [
    "",
    'requirements = OpSys == "LINUX"',
    "requirements = TARGET.KFlops > MY.Least && Memory >= 2048",
    "requirements = (ClockMin % 2 == 0 || HasMatlab) && Cpus > 1",
    'requirements = Machine != "pc$(Step)" && HasMatlab =!= true',
  ],
  ["", "rank = KFlops", "rank = -Memory", "rank = FreeCpus"],
  ["+Least = 1000", "+Least = 1000 * ($(Process) % 3)"],
  ['+Project = "soil"', '+Project = "p$(Step)"'],
  ["", "", "priority = 5", "priority = $(Process) % 2"],
  ["", "max_retries = 2", "on_exit_hold = ExitCode == 1 && NumHolds == 0"],
  ["", "", "concurrency_limits = licence", "concurrency_limits = licence:2"],
  [
    "",
    "",
    "",
    "periodic_hold = NumVacates == 1 && NumHolds == 0\nperiodic_release = true",
    "periodic_remove = ProcId == 3",
  ],
  ["", "request_walltime = 1 min", "request_walltime = 1 h"],
  ["", "", "accepts_eviction = false", "accepts_eviction = true"],
  ["", "", "", "", "hold = true", "hold = $(Process) == 1"],
];

export const STARTS = ["", "", 'TARGET.Owner != "bo"', 'Project =!= "p1"', "RequestMemory < 1024"] as const;

const GANGS = [
  "universe = parallel\nmachine_count = 2\nqueue",
  'universe = parallel\n+ParallelShutdownPolicy = "WAIT_FOR_ALL"\nmachine_count = 1\nqueue\nmachine_count = 2\nrequest_memory = 1GB\nqueue',
  "request_ranks = 3\nqueue 2",
  "request_ranks = 5\nqueue 2",
  "request_ranks = 2\nranks_per_node = 1\nqueue 4",
  "request_ranks = 3\nranks_per_node = 2\nqueue 3",
  "request_ranks = 2\nranks_per_node = 1\nwhole_nodes = true\nqueue 3",
] as const;

export function randomTemplate(choices: RandomChoices, isGang: boolean): Template {
  const queue = choices.pick([
    `queue ${choices.between(1, 8)}`,
    "queue 2 x in (a b)",
    "queue 2\nrequest_cpus = 2\nqueue 2",
  ]);
  // A gang that is as choosy as other jobs would seldom find enough machines in so small a pool.
  const settings = CHOICES.slice(isGang ? 3 : 0).map((lines) =>
    isGang && choices.chance(0.5) ? lines[0] : choices.pick(lines),
  );
  return templateWith([...settings, isGang ? choices.pick(GANGS) : queue]);
}

/** Enough jobs that suit most machines for some to be sent ahead. */
export const manyPlainJobs = (choices: RandomChoices): Template => templateWith([`queue ${choices.between(30, 80)}`]);

function templateWith(lines: string[]): Template {
  const text = ["executable = /bin/true", "transfer_executable = false", "output = out$(Process)", ...lines].join("\n");
  return readDescription("job.sub", { folder: memoryFolder({ "job.sub": text }), environment: {}, seed: 1 }).template;
}

export function withSettings(template: Template, values: Record<string, string>): Template {
  const added = Object.entries(values).map(([key, value]) => ({ key, value }));
  return {
    ...template,
    groups: template.groups.map((group) => ({ ...group, settings: [...group.settings, ...added] })),
  };
}

export function randomMachine(name: string, choices: RandomChoices): MachineFacts {
  return {
    name,
    resources: {
      cpus: choices.pick([1, 2, 4]),
      memoryMiB: choices.pick([1024, 2048, 8192]),
      diskKiB: 100 * 1024 ** 2,
      gpus: 0,
    },
    attributes: {
      OpSys: choices.chance(0.85) ? '"LINUX"' : '"WINDOWS"',
      HasOpenMPI: "true",
      ParallelSchedulingGroup: choices.chance(0.85) ? '"a"' : '"b"',
      KFlops: choices.pick(["900", "1500", "2500"]),
      ...(choices.chance(0.5) && { HasMatlab: "true" }),
    },
    isolation: choices.chance(0.15) ? "none" : "sandbox",
    version: "simulated",
  };
}

/** At the speeds above, no job counts as a short one. */
export const withUsualSpeed = (facts: MachineFacts): MachineFacts => ({
  ...facts,
  attributes: { ...facts.attributes, KFlops: "1000000" },
});

/** The files of a DAG with random edges, and some of everything that a node can have. */
export function randomWorkflow(choices: RandomChoices): Record<string, string> {
  const job = "executable = /bin/true\ntransfer_executable = false\n";
  const lines = Array.from({ length: choices.between(1, 5) }, (_, number) => [
    choices.pick([
      `JOB n${number} one.sub`,
      `JOB n${number} two.sub`,
      `JOB n${number} one.sub NOOP`,
      `SUBDAG EXTERNAL n${number} inner.dag`,
      `JOB n${number} absent.sub`,
    ]),
    ...Array.from({ length: number }, (_, parent) => (choices.chance(0.4) ? `PARENT n${parent} CHILD n${number}` : "")),
    choices.pick([
      "",
      "",
      `RETRY n${number} 1`,
      `SCRIPT PRE n${number} /bin/true`,
      `SCRIPT POST n${number} /bin/true`,
      `CATEGORY n${number} slow`,
      `ABORT-DAG-ON n${number} 1`,
    ]),
  ]);
  return {
    "w.dag": [...lines.flat(), "MAXJOBS slow 1", choices.pick(["", "FINAL last one.sub"])].join("\n"),
    "inner.dag": "JOB a one.sub\nJOB b one.sub\nPARENT a CHILD b",
    "one.sub": `${job}queue`,
    "two.sub": `${job}queue 2`,
  };
}

/** Changes a limit and a share, as an admin might at any moment. */
export function administer(pool: Pool, choices: RandomChoices, now: Instant): void {
  const groups = [{ name: "physics", weight: choices.pick([1, 3]), maxCores: choices.pick([null, 3]) }];
  onSetRules(pool, { groups, limits: [{ name: "licence", count: choices.between(2, 3) }] }, now);
  onSetShare(
    pool,
    {
      user: choices.pick(USERS),
      factor: choices.pick([500, 1_000]),
      group: choices.pick([null, "physics"]),
      maxCores: choices.pick([null, null, 2]),
    },
    now,
  );
}

export function editAtRandom(pool: Pool, choices: RandomChoices): void {
  const target = { batchId: choices.between(1, pool.lastBatchId + 1), index: choices.pick([undefined, 1]) };
  onEdit(pool, {
    target,
    attributes: choices.pick<AdTexts>([{ JobPrio: "7" }, { RequestMemory: "256" }, { Requirements: "KFlops > 1000" }]),
  });
}

/** Corrects a batch or a workflow, which may have finished, or gives its latest revision to more of its jobs. `correct` may change more of a template. */
export function reviseAtRandom(
  pool: Pool,
  database: MemoryDatabase,
  texts: Texts,
  choices: RandomChoices,
  now: Instant,
  correct: (template: Template) => Template,
): void {
  const id = choices.between(1, pool.lastBatchId + 1);
  const target = choices.pick<RevisionTarget>(["failed", "failed", "unfinished", "all", [0], [1, 2]]) ?? "failed";
  const isCorrected = choices.chance(0.7);
  const workflow = workflowToRevise(pool, database, id);
  if (workflow) {
    const next = isCorrected ? correctionOf(workflow, texts, choices) : undefined;
    return void onReviseWorkflow(pool, { workflow, next, target }, now);
  }
  const revising = batchToRevise(pool, database, id, target);
  if (!revising || revising.batch.record.part) return;
  const template = withSettings(correct(currentRevisionOf(revising.batch).plan.template), {
    request_memory: choices.pick(["128", "256", "plenty GB"]),
    [`MY.${REVISION_MARK}`]: String(revising.batch.record.latestRevision + 1),
  });
  const next = isCorrected ? nextRevision(revising, { template, files: [] }) : undefined;
  onRevise(pool, { ...revising, next }, now);
}

function correctionOf({ definition, files }: Workflow, texts: Texts, choices: RandomChoices): RevisingWorkflow["next"] {
  const text = `executable = /bin/true\ntransfer_executable = false\narguments = ${texts.size}\n`;
  const corrected = storeTexts({ "two.sub": text + choices.pick(["queue 2", "queue 2", "queue 3", "queue ("]) }, texts);
  const others = [...files.values()].filter(({ path, by }) => by === undefined && path !== "two.sub");
  const changes = { files: [], moreFiles: 0, settings: [], jobsWithNewValues: 0 };
  return { definition, files: [...others, ...corrected], changes, nodes: new Map() };
}
