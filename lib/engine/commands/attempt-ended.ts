import {
  type AttemptEnd,
  HOLD_CODES,
  type Instant,
  isRefusal,
  jobNumber,
  type OutputRecord,
  someOf,
  ORDINARY_STEPS,
  withOwnCause,
} from "@/lib/model";
import { abortAttempt, advance, cutShort, endAttempt, interrupt, onNode } from "../attempts";
import { hasSchedule, scheduleAfresh } from "../deferral";
import { note, noteForLog } from "../events";
import { askForEvidence } from "../evidence";
import { onExceeded, withDiskChecked } from "../exceeded";
import { decideOnExit, hasPartlySucceeded, hasRetryLeft } from "../exit-policy";
import { contained } from "../faults/contain";
import { hasJustGoneOn, SOON_AFTER_FREEZE } from "../freezing/going-on";
import { learnRunTime } from "../placement/run-times";
import { noteNodeExit } from "../gangs/ending";
import { moveJob } from "../jobs";
import { requeueIfAskedForTooMuch } from "../older-agents";
import { keepOutputs, noticesOnKeeping, outputsOf, outputsOfGang } from "../outputs";
import type { Pool } from "../pool";
import { viewOf } from "../queueing";
import { watchFailure, watchSuccess } from "../safeguards/outcomes";
import { noticesOnCopies, onCopyDropped } from "../safeguards/stragglers";
import { creditPilots } from "../sites/work";
import { dropSnapshots, noteWhyNotSaved, secondsRestoredTo } from "../snapshots/endings";
import type { Attempt, Exited, Sender } from "../state";
import { noticesOnReplacing, repeatIfClashing } from "../workflows/clashes";

/** Without a rest, a machine that turns everything away would be handed the whole queue in a moment. */
const REST_MS = 5_000;
const FAULTS_BEFORE_HOLD = 5;

/** Accepts a result once. A repeat, or a result that comes too late, is acknowledged too, so that the agent drops it. */
export function onAttemptEnded(pool: Pool, report: Sender & { id: string; end: AttemptEnd }, now: Instant): void {
  const machine = pool.machineOf(report);
  if (!machine) return;
  const { id, end } = report;
  const attempt = pool.attemptOn(machine, id);
  if (attempt) settleEnd(pool, attempt, end, now);
  // Its agent keeps a node's result until the gang's is committed.
  if (!attempt?.gang || end.kind !== "exited") pool.tell(machine, { type: "ack", id });
}

function settleEnd(pool: Pool, attempt: Attempt, end: AttemptEnd, now: Instant): void {
  const { record, job, gang } = attempt;
  const steps = ORDINARY_STEPS.task + record.nodes.length * ORDINARY_STEPS.glance;
  const isTaken = contained(pool, job.batch, steps, () => {
    takeEnd(pool, attempt, withDiskChecked(pool, attempt, end, now), now);
    return true;
  });
  if (!isTaken && record.endedAt === null) abortAttempt(pool, attempt, "Its result could not be worked out", now);
  // Its program ended well, and the job's policy has held it all the same.
  else if (!gang && record.reason === null && job.record.status.state === "held") askForEvidence(pool, attempt);
}

function takeEnd(pool: Pool, attempt: Attempt, end: AttemptEnd, now: Instant): void {
  const { machine, line } = attempt;
  if (line && end.kind !== "exited") line.source = undefined;
  // It has been given back, which says nothing against its machine.
  if (line && line.name !== attempt.id && end.kind === "declined") return turnedAway(pool, attempt, end, now);
  if (attempt.gang && end.kind === "exited") {
    const whole = noteNodeExit(pool, attempt, attempt.gang, end, now);
    return whole && exited(pool, attempt.job.attempt ?? attempt, whole, now);
  }
  if (end.kind === "dropped") return onCopyDropped(pool, attempt, end.reason, now);
  if (attempt.job.copy && !settleRace(pool, attempt, end, now)) return;
  switch (end.kind) {
    case "exited":
      return exited(pool, attempt, end, now);
    case "unrunnable":
      return unrunnable(pool, attempt, onNode(attempt, end.reason), now);
    case "evicted":
      if (!attempt.displacedBy) machine.restsUntil = now + REST_MS;
      noteWhyNotSaved(pool, attempt, now);
      return interrupt(pool, attempt, "evicted", end.reason, now, end.runSeconds);
    case "exceeded":
      return onExceeded(pool, attempt, { ...end, reason: onNode(attempt, end.reason) }, now);
    case "declined":
    case "fault":
      machine.restsUntil = now + REST_MS;
      return turnedAway(pool, attempt, end, now);
  }
}

const failureIn = (pool: Pool, { job }: Attempt, end: Exited, now: Instant): string | undefined =>
  failureOf(end, jobNumber(viewOf(job), "JobSuccessExitCode", pool.contextAt(now)) ?? 0);

/** Of a job's two attempts the first to succeed wins, and one that ends any other way just drops out. Says whether this has won. */
function settleRace(pool: Pool, attempt: Attempt, end: AttemptEnd, now: Instant): boolean {
  const { job, machine } = attempt;
  const other = (job.copy === attempt ? job.attempt : job.copy) ?? attempt;
  const reason = end.kind === "exited" ? failureIn(pool, attempt, end, now) : end.reason;
  if (reason === undefined) abortAttempt(pool, other, `Its attempt on ${machine.record.name} finished first`, now);
  else cutShort(pool, attempt, end.kind === "evicted" ? "evicted" : "aborted", reason, now);
  return reason === undefined;
}

function exited(pool: Pool, attempt: Attempt, end: Exited, now: Instant): void {
  const { job } = attempt;
  const { exit } = end;
  const { runSeconds } = end.usage;
  const usage = { ...end.usage, runSeconds: secondsRestoredTo(attempt) + runSeconds };
  const { record } = job;
  const context = pool.contextAt(now);
  const reason = failureIn(pool, attempt, end, now);
  advance(pool, attempt, "uploading", now);
  if (reason !== undefined && hasJustGoneOn(attempt, now))
    return interrupt(pool, attempt, "evicted", `${reason} ${SOON_AFTER_FREEZE}`, now, runSeconds);
  if (reason === end.excess && requeueIfAskedForTooMuch(pool, attempt, end, now)) return;
  endAttempt(pool, attempt, "finished", reason ?? null, now);
  dropSnapshots(attempt);
  pool.ledger.addRun(attempt, runSeconds, 0, now);
  creditPilots(pool, attempt, runSeconds, true, now);
  Object.assign(record, {
    faults: 0,
    lastExit: exit,
    completions: record.completions + 1,
    runSeconds: record.runSeconds + runSeconds,
  });

  if (reason === undefined) learnRunTime(pool, attempt, usage.runSeconds);
  if (reason === undefined) watchSuccess(pool, attempt, usage.runSeconds, now);
  else if (
    // A packed job in which some calls succeeded shows that both the batch and the machine can work.
    !hasPartlySucceeded(viewOf(job), exit, context) &&
    watchFailure(
      pool,
      attempt,
      { cause: [reason, end.errorLine].filter(Boolean).join(": "), runSeconds: usage.runSeconds },
      now,
    )
  )
    return;
  const decision = decideOnExit(viewOf(job), reason !== undefined, context);
  if (decision.next === "retry") record.failures++;
  if (decision.next === "repeat" && hasSchedule(job)) endScheduledRun(pool, attempt, end, reason === undefined, now);
  if (decision.next === "retry" || decision.next === "repeat") {
    const cause = `${reason ?? "Exited"}; ${decision.next === "retry" ? "it will be retried" : "on_exit_remove is false"}`;
    note(pool, record, { kind: "interrupted", reason: cause, lostSeconds: 0 }, now);
    return moveJob(pool, job, { state: "queued" }, now);
  }
  let outputs: OutputRecord[];
  try {
    outputs = attempt.gang ? outputsOfGang(pool, attempt.gang, now) : outputsOf(pool, attempt, end.products, now);
  } catch (error) {
    // The machine's ad has changed under a `$$()` in the name of an output.
    if (!isRefusal(error)) throw error;
    return moveJob(pool, job, { state: "held", code: HOLD_CODES.cannotStart, reason: error.message }, now);
  }
  if (repeatIfClashing(pool, job, outputs, now)) return;
  const notices = [...end.notices, ...noticesOnCopies(job), ...noticesOnReplacing(pool, job, outputs)];
  keepOutputs(pool, job, outputs, reason === undefined);
  notices.push(...noticesOnKeeping(job));
  if (decision.next === "hold")
    return moveJob(
      pool,
      job,
      reason
        ? withOwnCause(
            { ...decision.hold, reason: `${reason}. ${decision.hold.reason}`, errorLine: end.errorLine },
            viewOf(job).settings,
          )
        : decision.hold,
      now,
    );
  noteForLog(pool, job, { kind: "exited", exit, runSeconds: usage.runSeconds }, now);
  moveJob(
    pool,
    job,
    reason
      ? withOwnCause({ state: "failed", reason, errorLine: end.errorLine, exit, usage, notices }, viewOf(job).settings)
      : { state: "succeeded", exit, usage, notices },
    now,
  );
}

/** Each run adds its files to those of the earlier ones, and one that has failed replaces none. */
function endScheduledRun(pool: Pool, attempt: Attempt, end: Exited, hasSucceeded: boolean, now: Instant): void {
  const { job, gang } = attempt;
  const outputs = gang ? outputsOfGang(pool, gang, now) : outputsOf(pool, attempt, end.products, now);
  job.record.keepsResult &&= !hasSucceeded;
  keepOutputs(pool, job, outputs, false);
  job.record.keepsResult ||= hasSucceeded;
  scheduleAfresh(job, now);
}

/** A crash is the headline, not the outputs that it kept the job from writing. */
function failureOf({ exit, missing, excess }: Exited, successCode: number): string | undefined {
  if ("signal" in exit) return `Killed by signal ${exit.signal}`;
  if (exit.code !== successCode) return `Exited with code ${exit.code}`;
  return missing.length > 0 ? `Exited with code ${exit.code}, but did not write ${someOf(missing)}` : excess;
}

function unrunnable(pool: Pool, attempt: Attempt, reason: string, now: Instant): void {
  const { job } = attempt;
  endAttempt(pool, attempt, "finished", reason, now);
  job.record.lastExit = null;
  dropSnapshots(attempt);
  if (watchFailure(pool, attempt, { cause: reason, runSeconds: 0 }, now)) return;
  if (hasRetryLeft(viewOf(job), pool.contextAt(now))) {
    job.record.failures++;
    return moveJob(pool, job, { state: "queued" }, now);
  }
  noteForLog(pool, job, { kind: "unrunnable", reason }, now);
  moveJob(pool, job, { state: "failed", reason, usage: { runSeconds: 0 }, notices: [] }, now);
}

function turnedAway(
  pool: Pool,
  attempt: Attempt,
  { kind, reason }: { kind: "declined" | "fault"; reason: string },
  now: Instant,
): void {
  const { job, machine } = attempt;
  endAttempt(pool, attempt, kind === "fault" ? "lost" : kind, reason, now);
  if (kind === "declined" || ++job.record.faults < FAULTS_BEFORE_HOLD)
    return moveJob(pool, job, { state: "queued" }, now);
  const summary = `${FAULTS_BEFORE_HOLD} attempts in a row went wrong on their machines. The last, on ${machine.record.name}: ${reason}`;
  moveJob(pool, job, { state: "held", code: HOLD_CODES.cannotStart, reason: summary }, now);
}
