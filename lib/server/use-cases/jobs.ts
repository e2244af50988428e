import { adToJson } from "@/lib/classad";
import {
  argumentsOf,
  type AttemptRecord,
  isRefusal,
  JOB_STATES,
  jobAd,
  jobIdOf,
  type JobView,
  parseTarget,
  readExecutable,
} from "@/lib/model";
import type { Attempt, Job } from "@/lib/protocol";
import { ownerFilter, reachableBatch, reachableView, timeText, type UseCase } from "./use-case";

function commandOf(job: JobView): string[] {
  try {
    return [readExecutable(job.settings).path, ...argumentsOf(job)];
  } catch (error) {
    if (isRefusal(error)) return []; // The job is held when its turn comes, with this as the reason.
    throw error;
  }
}

function present(job: JobView): Job {
  const { record } = job;
  const { status, batchId, index, machine, starts, evictions } = record;
  return {
    id: jobIdOf(record),
    batch: batchId,
    index,
    state: status.state,
    reason: "reason" in status ? status.reason : null,
    exit: "exit" in status ? (status.exit ?? null) : null,
    notices: "notices" in status ? status.notices : [],
    command: commandOf(job),
    machine,
    starts,
    evictions,
    runSeconds: "usage" in status ? status.usage.runSeconds : null,
    startedAt: timeText(record.startedAt),
    changedAt: timeText(record.changedAt),
  };
}

function presentAttempt({
  number,
  state,
  nodes,
  reason,
  lostSeconds,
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
    assignedAt: timeText(assignedAt),
    startedAt: timeText(startedAt),
    endedAt: timeText(endedAt),
  };
}

export const listJobs: UseCase<"listJobs"> = async (
  call,
  { batch: batchId, states = JOB_STATES, after, ads, adTexts, limit },
) => {
  if (batchId !== undefined) await reachableBatch(call, batchId);
  const last = parseTarget(after ?? "");
  const query = {
    owner: ownerFilter(call),
    batchId,
    states,
    after: last && { batchId: last.batchId, index: last.index ?? 0 },
    limit: limit + 1,
  };
  const found: Job[] = [];
  for (const { batch, jobs } of await call.store.listJobs(query)) {
    const plan = await call.plans.of(batch.id);
    const views = jobs.map((record) => ({ batch, settings: plan.job(record.index), record }));
    found.push(
      ...views.map((view) => ({
        ...present(view),
        ad: ads ? adToJson(jobAd(view)) : undefined,
        adTexts: adTexts ? jobAd(view).toTexts() : undefined,
      })),
    );
  }
  const page = found.slice(0, limit);
  return { jobs: page, next: found.length > limit ? (page.at(-1)?.id ?? null) : null };
};

export const getJob: UseCase<"getJob"> = async (call, { job }) => {
  const view = await reachableView(call, job);
  return {
    ...present(view),
    ad: adToJson(jobAd(view)),
    attempts: (await call.store.attemptsOf(view.batch.id, view.record.index)).map(presentAttempt),
  };
};
