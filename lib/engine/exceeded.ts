import { survey } from "@/lib/matchmaker";
import { type AttemptEnd, formatBytes, HOLD_CODES, type Instant, jobAd } from "@/lib/model";
import { cutShort } from "./attempts";
import { noteForLog } from "./events";
import { moveJob } from "./jobs";
import { Pool } from "./pool";
import { memberMachines } from "./queries";
import { viewOf } from "./queueing";
import type { Attempt } from "./state";

const SIZES = {
  memory: { request: "RequestMemory", amount: "memoryMiB", unitBytes: 1024 ** 2 },
  disk: { request: "RequestDisk", amount: "diskKiB", unitBytes: 1024 },
} as const;

/** A job that ran out of time is held. One that outgrew its request asks for more, for as long as some machine has it. */
export function onExceeded(
  pool: Pool,
  attempt: Attempt,
  { limit, reason, runSeconds, usedBytes = 0 }: Extract<AttemptEnd, { kind: "exceeded" }>,
  now: Instant,
): void {
  const { job, record } = attempt;
  cutShort(pool, attempt, "aborted", reason, now, runSeconds);
  if (limit !== "memory" && limit !== "disk") {
    const code = limit === "job-duration" ? HOLD_CODES.jobDuration : HOLD_CODES.executeDuration;
    return moveJob(pool, job, { state: "held", code, reason }, now);
  }

  const { request, amount, unitBytes } = SIZES[limit];
  const [had, used] = [record.nodes[0].resources[amount], Math.ceil(usedBytes / unitBytes)];
  const members = memberMachines(pool);
  const { suiting } = survey(jobAd(viewOf(job)), job.batch.record.owner, [...members.keys()], pool.contextAt(now));
  const largest = suiting.reduce(
    (most, offer) => Math.max(most, members.get(offer)?.record.resources[amount] ?? 0),
    had,
  );
  if (largest <= Math.max(had, used)) {
    const cause = `${reason}, and the largest machine for it has ${formatBytes(largest * unitBytes)}`;
    noteForLog(pool, job, { kind: "unrunnable", reason: cause }, now);
    return moveJob(pool, job, { state: "failed", reason: cause, usage: { runSeconds }, notices: [] }, now);
  }
  job.record.edits = {
    ...job.record.edits,
    [request]: String(Math.min(Math.max(2 * had, Math.ceil(1.5 * used)), largest)),
  };
  moveJob(pool, job, { state: "queued" }, now);
}
