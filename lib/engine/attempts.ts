// The only code that changes an attempt's state, and with it a machine's free resources.

import type { LimitUse } from "@/lib/matchmaker";
import {
  ATTEMPT_PROGRESS,
  attemptIdOf,
  type AttemptRecord,
  type AttemptState,
  frozenSecondsIn,
  type Instant,
  type LiveAttemptState,
  minus,
  nodeIdOf,
  plus,
  type Resources,
  type ShareRecord,
  withFreezeEnded,
  withFreezeFrom,
} from "@/lib/model";
import { note, noteForLog } from "./events";
import { askForEvidence } from "./evidence";
import { moveJob } from "./jobs";
import { allAttemptsOn, isWaitingInLine, joinLine, leaveLine } from "./lines/membership";
import { noteLoss } from "./losses/tally";
import { advertise, reoffer, takesWork } from "./machines";
import type { Pool } from "./pool";
import { resize } from "./resize";
import { creditPilots, noteOutlasting } from "./sites/work";
import type { Attempt, Job, LiveGang, Machine } from "./state";

/** By the portal's clock. */
export const secondsRunBy = ({ record }: Attempt, now: Instant): number =>
  Math.max((now - (record.startedAt ?? now)) / 1000 - frozenSecondsIn(record.freezes, now), 0);

export const isFrozen = ({ record }: Attempt): boolean => record.state === "frozen";

/** Gives an attempt for each of the record's nodes. */
export function addAttempt(pool: Pool, record: AttemptRecord, job: Job, limits: LimitUse): Attempt[] {
  const gang: LiveGang | undefined = record.shared
    ? { members: [], ready: new Set(), ended: new Map(), isStopping: false }
    : undefined;
  const members = record.nodes.map((node): Attempt => {
    const machine = pool.machines.get(node.machine);
    if (!machine) throw new Error(`Attempt ${attemptIdOf(record)} is on ${node.machine}, which is not a machine.`);
    const id = nodeIdOf(record, node.number);
    return { id, record, node, job, machine, gang, limits: node.number === 0 ? limits : new Map() };
  });
  if (gang) gang.members = members;
  if (job.attempt) job.copy = members[0];
  else job.attempt = members[0];
  if (job.copy && record.startedAt !== null) job.hasRunTwiceAtOnce = true;
  for (const member of members) {
    if (record.line !== null) joinLine(pool, member, record.line);
    if (!isWaitingInLine(member)) occupy(pool, member);
  }
  return members;
}

function occupy(pool: Pool, attempt: Attempt): void {
  const { id, record, node, job, machine, limits } = attempt;
  pool.attempts.set(id, attempt);
  if (machine.attempts.add(attempt).size === 1) machine.activitySince = record.assignedAt;
  machine.free = minus(machine.free, node.resources);
  pool.matchmaker.shares.count(job.batch.record.owner, node.resources.cpus, limits, 1);
  if (!takesWork(machine)) reoffer(pool, machine);
}

function vacate(pool: Pool, attempt: Attempt, now: Instant): void {
  const { id, node, job, machine, limits, line } = attempt;
  const wasWaiting = isWaitingInLine(attempt);
  const next = line && leaveLine(pool, attempt, line);
  if (wasWaiting) return;
  if (next) occupy(pool, next);
  pool.attempts.delete(id);
  machine.attempts.delete(attempt);
  if (machine.attempts.size === 0) machine.activitySince = now;
  machine.free = plus(machine.free, node.resources);
  pool.matchmaker.shares.count(job.batch.record.owner, node.resources.cpus, limits, -1);
  if (!machine.shrinksTo) return reoffer(pool, machine);
  resize(pool, machine, machine.shrinksTo);
  advertise(pool, machine);
}

/** Gives a live attempt more memory or disk, which its machine must have free. */
export function reallocate(pool: Pool, attempt: Attempt, resources: Resources): void {
  const { record, machine, node } = attempt;
  if (!isWaitingInLine(attempt)) machine.free = minus(plus(machine.free, node.resources), resources);
  // Nodes are replaced, never changed, since the commit that is in flight may hold the old ones.
  attempt.node = { ...node, resources };
  record.nodes = record.nodes.map((each) =>
    each.number === node.number ? attempt.node : each,
  ) as AttemptRecord["nodes"];
  pool.journal.rows.attempts.add(record);
  pool.journal.rows.assignments.add(record);
}

/** A report that would take the attempt backwards is a repeat, and changes nothing. */
export function advance(pool: Pool, { record, job }: Attempt, state: LiveAttemptState, now: Instant): void {
  if (!ATTEMPT_PROGRESS[record.state as LiveAttemptState].includes(state)) return;
  record.state = state;
  record.freezes = state === "frozen" ? withFreezeFrom(record.freezes, now) : withFreezeEnded(record.freezes, now);
  pool.journal.rows.attempts.add(record);
  if (state === "staging" || record.startedAt !== null) return;
  record.startedAt = now;
  if (job.copy?.record !== record) job.record.startedAt = now;
  if (job.copy) job.hasRunTwiceAtOnce = true;
  job.record.starts++;
  noteForLog(pool, job, { kind: "started", machine: record.nodes[0].machine }, now);
  pool.journal.rows.jobs.add(job.record);
}

/** The caller says what becomes of the job. To end one node of a gang is to end them all. */
export function endAttempt(
  pool: Pool,
  attempt: Attempt,
  state: Exclude<AttemptState, LiveAttemptState>,
  reason: string | null,
  now: Instant,
): void {
  const { record, job, gang } = attempt;
  Object.assign(record, { state, reason, endedAt: now, shared: null, freezes: withFreezeEnded(record.freezes, now) });
  pool.journal.rows.attempts.add(record);
  if (job.attempt?.record === record) job.attempt = job.copy;
  if (job.attempt) {
    job.record.machine = job.attempt.machine.record.name;
    pool.journal.rows.jobs.add(job.record);
  }
  job.copy = undefined;
  settleShare(pool, job.batch.record.owner, now);
  for (const member of gang?.members ?? [attempt]) {
    const hasNotBegun = state === "declined" || (isWaitingInLine(member) && record.startedAt === null);
    if (reason !== null && !hasNotBegun) askForEvidence(pool, member);
    if (gang) pool.tell(member.machine, { type: "kill", id: member.id });
    vacate(pool, member, now);
  }
}

export function settleShare(pool: Pool, user: string, now: Instant): ShareRecord {
  const record = pool.matchmaker.shares.settle(user, now);
  pool.journal.rows.shares.add(record);
  return record;
}

/** Ends an attempt whose program did not run to its end. Without the agent's `runSeconds`, the portal's clock counts. */
export function cutShort(
  pool: Pool,
  attempt: Attempt,
  state: "evicted" | "lost" | "aborted",
  reason: string,
  now: Instant,
  runSeconds?: number,
): void {
  const { record, job } = attempt;
  if (record.startedAt !== null) {
    const ran = runSeconds ?? secondsRunBy(attempt, now);
    const { checkpoint } = job.record;
    const lostSeconds = Math.max(ran - (checkpoint?.attempt === record.number ? checkpoint.runSeconds : 0), 0);
    record.lostSeconds = lostSeconds;
    job.record.runSeconds += ran;
    pool.ledger.addRun(attempt, ran, lostSeconds, now);
    creditPilots(pool, attempt, ran - lostSeconds, false, now);
    if (state !== "aborted") noteOutlasting(pool, attempt, lostSeconds, now);
    // To a log's reader, a job with an attempt left has not been interrupted.
    if (!job.copy) note(pool, job.record, { kind: "interrupted", reason, lostSeconds }, now);
  }
  endAttempt(pool, attempt, state, reason, now);
}

/** Requeues the job, unless it has another attempt. An interruption is not its fault, so it spends no retry. */
export function interrupt(
  pool: Pool,
  attempt: Attempt,
  state: "evicted" | "lost",
  reason: string,
  now: Instant,
  runSeconds?: number,
): void {
  if (attempt.record.endedAt !== null) return; // With another node of its gang.
  if (attempt.record.startedAt !== null) attempt.job.record.evictions++;
  cutShort(pool, attempt, state, onNode(attempt, reason), now, runSeconds);
  if (attempt.job.attempt) return;
  noteLoss(pool, attempt, now);
  moveJob(pool, attempt.job, { state: "queued" }, now);
}

/** Says which node of a gang a reason is about. */
export const onNode = ({ record, node }: Attempt, reason: string): string =>
  record.nodes.length > 1 ? `Node ${node.number}, on ${node.machine}: ${reason}` : reason;

export function loseAttempts(pool: Pool, machine: Machine, reason: string, now: Instant): void {
  for (const attempt of allAttemptsOn(machine)) interrupt(pool, attempt, "lost", reason, now);
}

/** Does not wait for the agent, which starts nothing new until the process is gone. */
export function abort(pool: Pool, job: Job, reason: string, now: Instant): void {
  for (const attempt of [job.copy, job.attempt]) if (attempt) abortAttempt(pool, attempt, reason, now);
}

export function abortAttempt(pool: Pool, attempt: Attempt, reason: string, now: Instant): void {
  cutShort(pool, attempt, "aborted", reason, now);
  if (!attempt.gang) pool.tell(attempt.machine, { type: "kill", id: attempt.id });
}
