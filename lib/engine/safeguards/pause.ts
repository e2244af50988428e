import { countOf, HOLD_CODES, type Instant, isGuarded, jobIdOf, type JobStatus } from "@/lib/model";
import { moveJob, moveRowless } from "../jobs";
import { Pool } from "../pool";
import { viewOf } from "../queueing";
import type { Job, Machine } from "../state";
import { steer } from "../steer";
import type { Failure } from "./outcomes";
import { machinesFor, noteSafeguard, remember, watchOf } from "./watch";

const FAILURES_BEFORE_PAUSE = 8;
/** Fewer, if the pool has fewer for the job. */
const MACHINES_BEFORE_PAUSE = 3;
/** With fewer jobs left, the user may as well see them all fail. */
const LEAST_WORTH_PAUSING = 10;

/** Holds what is waiting. What is running goes on, since it may yet show that the batch can succeed. */
export function pauseIfHopeless(pool: Pool, job: Job, machine: Machine, { cause }: Failure, now: Instant): void {
  const { batch } = job;
  const { id: batchId, counts, memo } = batch.record;
  if (
    counts.succeeded > 0 ||
    memo.succeeded ||
    memo.pause ||
    counts.queued < LEAST_WORTH_PAUSING ||
    !isGuarded(viewOf(job), "pause")
  )
    return;
  const { jobs, machines } = watchOf(batch).failed;
  machines.add(machine.record.name);
  if (jobs.add(job.record.index).size < FAILURES_BEFORE_PAUSE) return;
  if (
    machines.size < MACHINES_BEFORE_PAUSE &&
    machinesFor(pool, job, now).some(({ record }) => !machines.has(record.name))
  )
    return;
  const reason = `Paused, because ${countOf(jobs.size, "job")} failed on ${countOf(machines.size, "machine")} and none succeeded. ${cause}`;
  remember(pool, batch, { pause: "on" });
  noteSafeguard(pool, { batchId }, "pause", reason, now);
  steer(pool, { batchId }, ["queued"], { state: "held", code: HOLD_CODES.paused, reason }, now);
}

export function resumeIfPaused(pool: Pool, { batch, record }: Job, now: Instant): void {
  if (batch.record.memo.pause !== "on") return;
  remember(pool, batch, { pause: "spent" });
  const isPaused = (status: JobStatus): boolean => status.state === "held" && status.code === HOLD_CODES.paused;
  const cause = `Resumed, because job ${jobIdOf(record)} has succeeded`;
  const rows = [...batch.jobs.values()].filter((job) => isPaused(job.record.status));
  const hasRowless = isPaused(batch.record.rowless) && batch.rowless.size > 0;
  if (hasRowless || rows.length > 0) noteSafeguard(pool, { batchId: record.batchId }, "pause", cause, now);
  if (hasRowless) moveRowless(pool, batch, { state: "queued" }, now, cause);
  for (const job of rows) moveJob(pool, job, { state: "queued" }, now, cause);
}
