// The only code that changes an attempt's state, and with it a machine's free resources.

import {
  ATTEMPT_PROGRESS,
  attemptIdOf,
  type AttemptRecord,
  type AttemptState,
  type Instant,
  type LiveAttemptState,
  minus,
  plus,
} from "@/lib/model";
import { moveJob } from "./jobs";
import { reoffer, takesWork } from "./machines";
import type { Pool } from "./pool";
import type { Attempt, Job, Machine } from "./state";

export function addAttempt(pool: Pool, record: AttemptRecord, job: Job, machine: Machine): Attempt {
  const attempt = { id: attemptIdOf(record), record, job, machine };
  const { resources } = record.nodes[0];
  pool.attempts.set(attempt.id, attempt);
  job.attempt = attempt;
  machine.attempts.add(attempt);
  machine.free = minus(machine.free, resources);
  pool.matchmaker.countCores(job.batch.record.owner, resources.cpus);
  if (!takesWork(machine)) reoffer(pool, machine);
  return attempt;
}

/** A report that would take the attempt backwards is a repeat, and changes nothing. */
export function advance(pool: Pool, { record, job }: Attempt, state: LiveAttemptState, now: Instant): void {
  if (!ATTEMPT_PROGRESS[record.state as LiveAttemptState].includes(state)) return;
  record.state = state;
  pool.journal.rows.attempts.add(record);
  if (state === "staging" || record.startedAt !== null) return;
  record.startedAt = job.record.startedAt = now;
  job.record.starts++;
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
  job.attempt = undefined;
  machine.attempts.delete(attempt);
  machine.free = plus(machine.free, resources);
  pool.matchmaker.countCores(job.batch.record.owner, -resources.cpus);
  reoffer(pool, machine);
}

/** Requeues the job. An interruption is not its fault, so it spends no retry. */
export function interrupt(pool: Pool, attempt: Attempt, state: "evicted" | "lost", reason: string, now: Instant): void {
  if (attempt.record.startedAt !== null) attempt.job.record.evictions++;
  endAttempt(pool, attempt, state, reason, now);
  moveJob(pool, attempt.job, { state: "queued" }, now);
}

export function loseAttempts(pool: Pool, machine: Machine, reason: string, now: Instant): void {
  for (const attempt of [...machine.attempts]) interrupt(pool, attempt, "lost", reason, now);
}

/** Does not wait for the agent, which starts nothing new until the process is gone. */
export function abort(pool: Pool, { attempt }: Job, reason: string, now: Instant): void {
  if (!attempt) return;
  pool.tell(attempt.machine, { type: "kill", id: attempt.id });
  endAttempt(pool, attempt, "aborted", reason, now);
}
