import { argumentsOf, type AttemptRecord, isRefusal, jobIdOf, type JobView, readExecutable } from "@/lib/model";
import type { Attempt, Job } from "@/lib/protocol";
import { timeText } from "./use-case";

function commandOf(job: JobView): string[] {
  try {
    return [readExecutable(job.settings).path, ...argumentsOf(job)];
  } catch (error) {
    if (isRefusal(error)) return []; // The job is held when its turn comes, with this as the reason.
    throw error;
  }
}

export function presentJob(job: JobView): Job {
  const { record } = job;
  const { status, batchId, index, machine, starts, evictions } = record;
  return {
    id: jobIdOf(record),
    batch: batchId,
    index,
    state: status.state,
    reason: "reason" in status ? status.reason : null,
    errorLine: "errorLine" in status ? (status.errorLine ?? null) : null,
    exit: "exit" in status ? (status.exit ?? null) : null,
    notices: "notices" in status ? status.notices : [],
    command: commandOf(job),
    machine,
    starts,
    evictions,
    runSeconds: "usage" in status ? status.usage.runSeconds : null,
    peakMemoryMiB: "usage" in status ? (status.usage.peakMemoryMiB ?? null) : null,
    startedAt: timeText(record.startedAt),
    changedAt: timeText(record.changedAt),
  };
}

export function presentAttempt({
  number,
  state,
  nodes,
  reason,
  lostSeconds,
  queuedAt,
  assignedAt,
  startedAt,
  endedAt,
}: AttemptRecord): Attempt {
  return {
    number,
    state,
    nodes,
    reason,
    lostSeconds,
    queuedAt: timeText(queuedAt),
    assignedAt: timeText(assignedAt),
    startedAt: timeText(startedAt),
    endedAt: timeText(endedAt),
  };
}
