import {
  type AttemptEnd,
  destinationsFor,
  HOLD_CODES,
  type Instant,
  isRefusal,
  type Product,
  readMaxRetries,
  settingsOn,
  someOf,
} from "@/lib/model";
import { advance, endAttempt, interrupt } from "../attempts";
import { moveJob } from "../jobs";
import type { Pool } from "../pool";
import { viewOf } from "../queueing";
import type { Attempt, Sender } from "../state";

/** Without a rest, a machine that turns everything away would be handed the whole queue in a moment. */
const REST_MS = 5_000;
const FAULTS_BEFORE_HOLD = 5;

type Exited = Extract<AttemptEnd, { kind: "exited" }>;

/** Accepts a result once. A repeat, or a result that comes too late, is acknowledged too, so that the agent drops it. */
export function onAttemptEnded(pool: Pool, report: Sender & { id: string; end: AttemptEnd }, now: Instant): void {
  const machine = pool.machineOf(report);
  if (!machine) return;
  pool.tell(machine, { type: "ack", id: report.id });
  const attempt = pool.attemptOn(machine, report.id);
  if (!attempt) return;
  const { end } = report;
  switch (end.kind) {
    case "exited":
      return exited(pool, attempt, end, now);
    case "unrunnable":
      return unrunnable(pool, attempt, end.reason, now);
    case "evicted":
      machine.restsUntil = now + REST_MS;
      return interrupt(pool, attempt, "evicted", end.reason, now);
    case "declined":
    case "fault":
      machine.restsUntil = now + REST_MS;
      return turnedAway(pool, attempt, end, now);
  }
}

function exited(pool: Pool, attempt: Attempt, end: Exited, now: Instant): void {
  const { job } = attempt;
  const { exit, usage, notices } = end;
  const reason = failureOf(end);
  advance(pool, attempt, "uploading", now);
  endAttempt(pool, attempt, "finished", reason ?? null, now);
  job.record.faults = 0;
  try {
    if (reason && spendRetry(attempt)) return moveJob(pool, job, { state: "queued" }, now);
    keepOutputs(pool, attempt, end.products, now);
  } catch (error) {
    // The machine's ad has changed under a `$$()` in the name of an output.
    if (!isRefusal(error)) throw error;
    return moveJob(pool, job, { state: "held", code: HOLD_CODES.cannotStart, reason: error.message }, now);
  }
  moveJob(
    pool,
    job,
    reason ? { state: "failed", reason, exit, usage, notices } : { state: "succeeded", exit, usage, notices },
    now,
  );
}

/** A crash is the headline, not the outputs that it kept the job from writing. */
function failureOf({ exit, missing, excess }: Exited): string | undefined {
  if ("signal" in exit) return `Killed by signal ${exit.signal}`;
  if (exit.code !== 0) return `Exited with code ${exit.code}`;
  return missing.length > 0 ? `Exited with code 0, but did not write ${someOf(missing)}` : excess;
}

function unrunnable(pool: Pool, attempt: Attempt, reason: string, now: Instant): void {
  endAttempt(pool, attempt, "finished", reason, now);
  const failed = { state: "failed" as const, reason, usage: { runSeconds: 0 }, notices: [] };
  moveJob(pool, attempt.job, spendRetry(attempt) ? { state: "queued" } : failed, now);
}

function spendRetry({ job }: Attempt): boolean {
  return ++job.record.failures <= (readMaxRetries(viewOf(job).settings) ?? 0);
}

function keepOutputs(pool: Pool, { job, machine }: Attempt, products: Product[], now: Instant): void {
  const view = viewOf(job);
  const destinationOf = destinationsFor(
    machine.offer ? settingsOn(machine.offer.ad, view, pool.contextAt(now)) : view.settings,
  );
  const { batchId, index, firstItem: item } = job.record;
  for (const product of products) {
    const destination = destinationOf(product);
    const isUnwanted = destination === null && product.sizeBytes === 0;
    if (!isUnwanted) pool.journal.rows.outputs.add({ ...product, batchId, index, item, destination });
  }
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
