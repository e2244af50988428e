import { type Budget, type Placement, USUAL_BUDGET } from "@/lib/matchmaker";
import { type AttemptRecord, HOLD_CODES, type Instant, isRefusal, settingsOn, workOrderFor } from "@/lib/model";
import { addAttempt, settleShare } from "../attempts";
import { materialise, moveJob } from "../jobs";
import type { Pool } from "../pool";
import { viewOf } from "../queueing";
import { advanceWorkflows } from "../workflows/advance";

/** Starts what can be started. `observe` sees each placement before it takes effect. */
export function onMatch(
  pool: Pool,
  { budget = USUAL_BUDGET, observe }: { budget?: Budget; observe?: (placement: Placement) => void },
  now: Instant,
): void {
  // Before, since a workflow that is aborted frees cores; and after, since its nodes show the states of their jobs.
  advanceWorkflows(pool, now);
  for (const placement of pool.matchmaker.placements(pool.contextAt(now), budget)) {
    observe?.(placement);
    dispatch(pool, placement, now);
  }
  advanceWorkflows(pool, now);
}

function dispatch(pool: Pool, { batchId, index, offer, needs, limits }: Placement, now: Instant): void {
  const batch = pool.batches.get(batchId);
  const job = batch && materialise(pool, batch, index);
  const machine = pool.machines.get(offer.name);
  if (!job || !machine)
    throw new Error(`The matchmaker placed ${batchId}.${index} on ${offer.name}, and one of them is unknown.`);
  const view = viewOf(job);
  let order;
  try {
    const context = pool.contextAt(now);
    order = workOrderFor(view, settingsOn(offer.ad, view, context), job.batch.files, pool.rules.allowedHosts, context);
  } catch (error) {
    if (!isRefusal(error)) throw error;
    return moveJob(pool, job, { state: "held", code: HOLD_CODES.cannotStart, reason: error.message }, now);
  }
  const queuedAt = job.record.changedAt;
  job.record.machine = offer.name;
  moveJob(pool, job, { state: "active" }, now);
  const record: AttemptRecord = {
    batchId,
    index,
    number: ++job.record.attempts,
    state: "assigned",
    nodes: [{ number: 0, machine: offer.name, room: machine.record.room, resources: needs }],
    reason: null,
    lostSeconds: null,
    queuedAt,
    assignedAt: now,
    startedAt: null,
    endedAt: null,
  };
  pool.journal.rows.attempts.add(record);
  settleShare(pool, view.batch.owner, now).firstUsedAt ??= now;
  const { id } = addAttempt(pool, record, job, machine, limits);
  pool.tell(machine, { type: "launch", id, owner: view.batch.owner, resources: needs, order });
}
