// The only code that changes an attempt's state, and with it a machine's free resources.

import type { LimitUse } from "@/lib/matchmaker";
import {
  ATTEMPT_PROGRESS,
  attemptIdOf,
  type AttemptRecord,
  type AttemptState,
  type Instant,
  type LiveAttemptState,
  minus,
  plus,
  type ShareRecord,
} from "@/lib/model";
import { note, noteForLog } from "./events";
import { moveJob } from "./jobs";
import { reoffer, takesWork } from "./machines";
import type { Pool } from "./pool";
import type { Attempt, Job, Machine } from "./state";

export function addAttempt(pool: Pool, record: AttemptRecord, job: Job, machine: Machine, limits: LimitUse): Attempt {
  const attempt = { id: attemptIdOf(record), record, job, machine, limits };
  const { resources } = record.nodes[0];
  pool.attempts.set(attempt.id, attempt);
  if (job.attempt) job.copy = attempt;
  else job.attempt = attempt;
  if (machine.attempts.add(attempt).size === 1) machine.activitySince = record.assignedAt;
  machine.free = minus(machine.free, resources);
  pool.matchmaker.shares.count(job.batch.record.owner, resources.cpus, limits, 1);
  if (!takesWork(machine)) reoffer(pool, machine);
  return attempt;
}

/** A report that would take the attempt backwards is a repeat, and changes nothing. */
export function advance(pool: Pool, { record, job }: Attempt, state: LiveAttemptState, now: Instant): void {
  if (!ATTEMPT_PROGRESS[record.state as LiveAttemptState].includes(state)) return;
  record.state = state;
  pool.journal.rows.attempts.add(record);
  if (state === "staging" || record.startedAt !== null) return;
  record.startedAt = now;
  if (job.copy?.record !== record) job.record.startedAt = now;
  job.record.starts++;
  noteForLog(pool, job, { kind: "started", machine: record.nodes[0].machine }, now);
  pool.journal.rows.jobs.add(job.record);
}

/** The caller says what becomes of the job. */
export function endAttempt(
  pool: Pool,
  attempt: Attempt,
  state: Exclude<AttemptState, LiveAttemptState>,
  reason: string | null,
  now: Instant,
): void {
  const { record, job, machine } = attempt;
  const { resources } = record.nodes[0];
  Object.assign(record, { state, reason, endedAt: now });
  pool.journal.rows.attempts.add(record);
  pool.attempts.delete(attempt.id);
  if (job.attempt === attempt) job.attempt = job.copy;
  if (job.attempt) {
    job.record.machine = job.attempt.machine.record.name;
    pool.journal.rows.jobs.add(job.record);
  }
  job.copy = undefined;
  machine.attempts.delete(attempt);
  if (machine.attempts.size === 0) machine.activitySince = now;
  machine.free = plus(machine.free, resources);
  settleShare(pool, job.batch.record.owner, now);
  pool.matchmaker.shares.count(job.batch.record.owner, resources.cpus, attempt.limits, -1);
  reoffer(pool, machine);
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
    const ran = runSeconds ?? Math.max(now - record.startedAt, 0) / 1000;
    const { checkpoint } = job.record;
    const lostSeconds = Math.max(ran - (checkpoint?.attempt === record.number ? checkpoint.runSeconds : 0), 0);
    record.lostSeconds = lostSeconds;
    job.record.runSeconds += ran;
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
  if (attempt.record.startedAt !== null) attempt.job.record.evictions++;
  cutShort(pool, attempt, state, reason, now, runSeconds);
  if (!attempt.job.attempt) moveJob(pool, attempt.job, { state: "queued" }, now);
}

export function loseAttempts(pool: Pool, machine: Machine, reason: string, now: Instant): void {
  for (const attempt of [...machine.attempts]) interrupt(pool, attempt, "lost", reason, now);
}

/** Does not wait for the agent, which starts nothing new until the process is gone. */
export function abort(pool: Pool, job: Job, reason: string, now: Instant): void {
  for (const attempt of [job.copy, job.attempt]) if (attempt) abortAttempt(pool, attempt, reason, now);
}

export function abortAttempt(pool: Pool, attempt: Attempt, reason: string, now: Instant): void {
  pool.tell(attempt.machine, { type: "kill", id: attempt.id });
  cutShort(pool, attempt, "aborted", reason, now);
}
