import {
  fits,
  isOpen,
  JOB_STATES,
  jobIdOf,
  minus,
  NO_RESOURCES,
  noJobs,
  OPEN_STATES,
  plus,
  type Resources,
} from "@/lib/model";
import { isFrozen } from "./attempts";
import { stateAt } from "./jobs";
import { allAttemptsOn } from "./lines/membership";
import { takesWork } from "./machines";
import type { Pool } from "./pool";
import type { Attempt, Batch, Machine, Pilot, Workflow } from "./state";
import { frontierOf } from "./workflows/frontier";

function check(holds: boolean, fault: string): void {
  if (!holds) throw new Error(`Invariant broken: ${fault}.`);
}

/** Throws if the pool's parts disagree. It looks at every job, so it is for tests and simulations. */
export function checkInvariants(pool: Pool): void {
  for (const batch of pool.batches.values()) {
    checkCounts(batch);
    // Until the next commit, one with a fault has jobs that are neither in the queue nor held.
    if (pool.faultyBatches.has(batch) || [...pool.faultyJobs.keys()].some((job) => job.batch === batch)) continue;
    checkQueue(pool, batch);
    checkJobs(pool, batch);
  }
  for (const workflow of pool.workflows.values()) checkWorkflow(workflow);
  for (const machine of pool.machines.values()) checkMachine(pool, machine);
  for (const pilot of pool.pilots.values()) checkPilot(pool, pilot);
  for (const attempt of pool.attempts.values()) {
    check(
      [attempt.job.attempt?.record, attempt.job.copy?.record].includes(attempt.record) &&
        attempt.machine.attempts.has(attempt),
      `${attempt.id} is live but not held by its job and machine`,
    );
    check(
      (attempt.gang?.members ?? [attempt]).filter(({ id }) => pool.attempts.has(id)).length ===
        attempt.record.nodes.length,
      `${attempt.id} is live without the rest of its gang`,
    );
    check(
      isFrozen(attempt) === (attempt.record.freezes?.at(-1)?.to === null),
      `${attempt.id} is ${attempt.record.state}, which its freezes deny`,
    );
    const { owner } = attempt.job.batch.record;
    const own = [...pool.attempts.values()].filter(({ job }) => job.batch.record.owner === owner);
    check(pool.matchmaker.shares.coresOf(owner) === total(own).cpus, `the cores of ${owner} are miscounted`);
  }
  checkLines(pool);
  for (const subqueue of pool.matchmaker.queue.allSubqueues()) {
    check(
      pool.batches.has(subqueue.batchId) && subqueue.indices.size > 0,
      `batch ${subqueue.batchId} has a subqueue with nothing to run`,
    );
  }
}

function checkLines({ lines, attempts, sentAhead, batches }: Pool): void {
  const waiting = [...lines.values()].flatMap((line) => [...line.waiting]);
  check(waiting.length === sentAhead.size, "the jobs that were sent ahead are miscounted");
  for (const { name, holder } of lines.values())
    check(attempts.get(holder.id) === holder, `the line ${name} has no allocation`);
  for (const { id, job, machine, node, line } of waiting) {
    const holder = line?.holder;
    check(sentAhead.get(id) === job.attempt && !attempts.has(id), `${id} waits in line, but its job has moved on`);
    check(
      holder?.machine === machine && holder.job.batch === job.batch && fits(node.resources, holder.node.resources),
      `${id} does not fit the allocation for which it waits`,
    );
  }
  for (const batch of batches.values())
    check(
      (batch.record.memo.sentAhead ?? 0) === waiting.filter(({ job }) => job.batch === batch).length,
      `batch ${batch.record.id} miscounts its jobs that wait in line`,
    );
}

const total = (attempts: Attempt[]): Resources =>
  attempts.reduce((sum, { node }) => plus(sum, node.resources), NO_RESOURCES);

function checkCounts({ record, revisions, rowless, jobs }: Batch): void {
  const counted = noJobs();
  counted[record.rowless.state] += rowless.size;
  for (const job of jobs.values()) counted[job.record.status.state]++;
  check(
    OPEN_STATES.every((state) => counted[state] === record.counts[state]),
    `batch ${record.id} miscounts its open jobs`,
  );
  check(
    JOB_STATES.reduce((sum, state) => sum + record.counts[state], 0) === record.size,
    `the counts of batch ${record.id} do not add up to its size`,
  );
  for (const { record: job, attempt } of jobs.values())
    check(
      revisions.has(job.revision) && (attempt?.record.revision ?? job.revision) === job.revision,
      `job ${jobIdOf(job)} and its attempt do not have one known revision`,
    );
  check(
    record.cursor === (rowless.first ?? record.size),
    `the cursor of batch ${record.id} is not its first job without a row`,
  );
  check(record.finishedAt === null, `batch ${record.id} is finished but still in memory`);
}

function checkQueue(pool: Pool, batch: Batch): void {
  const { queue } = pool.matchmaker;
  const { id } = batch.record;
  const sets = [...queue.subqueuesOf(id).map((subqueue) => subqueue.indices), ...queue.deferred.indicesOf(id)];
  const ranges = sets.flatMap((set) => set.ranges());
  const indices = ranges.flatMap(({ from, to }) => Array.from({ length: to - from }, (_, offset) => from + offset));
  const isWhole = new Set(indices).size === indices.length && indices.length === batch.record.counts.queued;
  check(
    isWhole && indices.every((index) => stateAt(batch, index) === "queued"),
    `the queue does not hold exactly the queued jobs of batch ${batch.record.id}`,
  );
}

function checkJobs(pool: Pool, batch: Batch): void {
  for (const { record, attempt } of batch.jobs.values()) {
    const id = jobIdOf(record);
    check(!batch.rowless.has(record.index), `job ${id} both has a row and has none`);
    check(
      (record.status.state === "active") === (attempt !== undefined),
      `job ${id} is ${record.status.state}, which does not suit its attempt`,
    );
    check(
      !attempt || (pool.attemptOn(attempt.machine, attempt.id) === attempt && attempt.record.number <= record.attempts),
      `job ${id} holds a stale attempt`,
    );
  }
}

function checkMachine(pool: Pool, machine: Machine): void {
  const { name, resources } = machine.record;
  const attempts = [...machine.attempts];
  const free = minus(resources, total(attempts));
  check(fits(free, machine.free) && fits(machine.free, free), `the free resources of ${name} are miscounted`);
  check(fits(total(attempts), resources), `${name} is given more than it has`);
  const { state } = machine.link;
  check(
    state === "online" || state === "suspect" || allAttemptsOn(machine).every(isFrozen),
    `${name} is ${state} but has attempts that are not frozen`,
  );
  check(
    state === "waking" || (state === "asleep") === (machine.record.sleep !== null),
    `${name} is ${state}, which its record denies`,
  );
  check(
    machine.offer !== undefined && pool.matchmaker.isOpen(machine.offer) === takesWork(machine),
    `the matchmaker is wrong about whether ${name} takes work`,
  );
}

function checkPilot(pool: Pool, pilot: Pilot): void {
  const { record, site, machines } = pilot;
  const own = [...pool.machines.values()].filter((machine) => machine.record.pilotId === record.id);
  check(record.state !== "ended" && site.pilots.has(pilot), `pilot ${record.id} is in memory but not at its site`);
  check(
    own.length === machines.size && own.length <= record.shape.nodes,
    `pilot ${record.id} miscounts its machines, or has more than it asked for`,
  );
  check(
    record.state !== "leaving" || (machines.size === 0 && record.tokenHash === null),
    `pilot ${record.id} has left, but can still work`,
  );
}

function checkWorkflow(workflow: Workflow): void {
  const { record, nodes } = workflow;
  const looked = new Set(frontierOf(workflow).map((node) => node.record));
  const counted = noJobs();
  for (const { record: node, parents } of nodes) {
    counted[node.state]++;
    const hasStarted = node.state !== "blocked" && isOpen(node.state);
    check(
      !hasStarted || parents.every((parent) => parent.record.state === "succeeded"),
      `${node.spec.name} started before its parents had succeeded`,
    );
    const states = parents.map((parent) => parent.record.state);
    const awaitsParent = states.some(isOpen) && states.every((state) => isOpen(state) || state === "succeeded");
    check(!isOpen(node.state) || awaitsParent || looked.has(node), `${node.spec.name} could move, and is overlooked`);
  }
  check(
    JOB_STATES.every((state) => counted[state] === record.counts[state]),
    `workflow ${record.id} miscounts its nodes`,
  );
}
