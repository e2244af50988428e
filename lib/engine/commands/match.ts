import { type Budget, type GangPlacement, type Placement, USUAL_BUDGET } from "@/lib/matchmaker";
import { attemptIdOf, HOLD_CODES, type Instant, isRefusal, jobIdOf, ORDINARY_STEPS } from "@/lib/model";
import { admitDueJobs, holdForLateness } from "../deferral";
import { contained } from "../faults/contain";
import { feedLine, jobsToSendAhead, type SentAhead, shouldBeginLine } from "../lines/send-ahead";
import { costFunctionsOf } from "../placement/cost-functions";
import { hostsOf } from "../gangs/hosts";
import { launchGang } from "../gangs/launch";
import { materialise, moveJob } from "../jobs";
import { launch } from "../launch";
import type { Pool } from "../pool";
import { viewOf } from "../queueing";
import { settle } from "../settle";
import type { Job } from "../state";

/** Starts what can be started, and gives the number of those jobs. `observe` sees each placement before it takes effect. */
export function onMatch(
  pool: Pool,
  { budget = USUAL_BUDGET, observe }: { budget?: Budget; observe?: (placement: Placement | GangPlacement) => void },
  now: Instant,
): number {
  // Before, since a workflow that is aborted frees cores; and after, since its nodes show the states of their jobs.
  settle(pool, now);
  admitDueJobs(pool, now);
  const { matchmaker } = pool;
  const context = pool.contextAt(now);
  let started = 0;
  for (const placements of [
    matchmaker.gangPlacements(() => hostsOf(pool, now), context),
    matchmaker.placements(context, budget, costFunctionsOf(pool, now)),
  ])
    for (const placement of placements) {
      observe?.(placement);
      dispatch(pool, placement, now);
      started++;
    }
  if (!matchmaker.unfinished)
    for (const job of jobsToSendAhead(pool, budget.placements - started, now)) {
      dispatch(pool, job, now);
      started++;
    }
  settle(pool, now);
  return started;
}

type Start = Placement | GangPlacement | SentAhead;

function dispatch(pool: Pool, placement: Start, now: Instant): void {
  const batch = pool.batches.get(placement.batchId);
  const job = batch && materialise(pool, batch, placement.index);
  if (!job) throw new Error(`The matchmaker placed ${jobIdOf(placement)}, which is not an open job.`);
  const nodes = "nodes" in placement ? placement.nodes.length : 0;
  contained(pool, job.batch, ORDINARY_STEPS.task + nodes * ORDINARY_STEPS.glance, () =>
    start(pool, job, placement, now),
  );
}

function start(pool: Pool, job: Job, placement: Start, now: Instant): void {
  try {
    const hold = holdForLateness(pool, viewOf(job), now);
    if (hold) moveJob(pool, job, hold, now);
    else if ("nodes" in placement) launchGang(pool, job, placement, now);
    else if ("line" in placement || !shouldBeginLine(pool, job, placement)) launch(pool, job, placement, now);
    else beginLine(pool, job, placement, now);
  } catch (error) {
    if (!isRefusal(error)) throw error;
    moveJob(pool, job, { state: "held", code: HOLD_CODES.cannotStart, reason: error.message }, now);
  }
}

function beginLine(pool: Pool, job: Job, placement: Placement, now: Instant): void {
  const name = attemptIdOf({ ...placement, number: job.record.attempts + 1 });
  launch(pool, job, { ...placement, line: name }, now);
  if (job.attempt?.line) feedLine(pool, job.attempt.line, placement, now);
}
