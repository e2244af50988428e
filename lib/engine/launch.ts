import type { LimitUse, NodeFit, Place } from "@/lib/matchmaker";
import {
  type AttemptNode,
  type AttemptRecord,
  type Capability,
  type Instant,
  settingsOn,
  type WorkOrder,
  workOrderFor,
} from "@/lib/model";
import { addAttempt, settleShare } from "./attempts";
import { withSharedFolders } from "./in-place";
import { moveJob } from "./jobs";
import { countSentAhead } from "./lines/membership";
import { machineNamed } from "./machines";
import { withOutputs } from "./older-agents";
import { noteDownloads } from "./placement/downloads";
import type { Pool } from "./pool";
import { viewOf } from "./queueing";
import { ceilingOf } from "./raise-request";
import { revisionOf } from "./revisions/lookup";
import { remember } from "./safeguards/watch";
import { editedArgumentsOf, noteFreshStart, snapshotOrderFor } from "./snapshots/orders";
import { withSoftware } from "./software/orders";
import type { Job } from "./state";

/** Gives a queued job an attempt, or a running one a second. Throws a refusal, before any change, if its settings make no sense. */
export function launch(
  pool: Pool,
  job: Job,
  {
    offer,
    needs,
    limits,
    backfillFor,
    withoutNetwork,
    line,
  }: Place & Pick<WorkOrder, "withoutNetwork"> & { line?: string },
  now: Instant,
): void {
  const view = viewOf(job);
  const context = pool.contextAt(now);
  const order =
    pool.settings.blankOrder ??
    workOrderFor(view, settingsOn(offer.ad, view, context), revisionOf(job).files, pool.rules.allowedHosts, context);
  const machine = machineNamed(pool, offer.name);
  const snapshots = snapshotOrderFor(pool, job, machine, now);
  const whole = finishOrder(pool, job, withoutNetwork ? cutOff(order) : order, offer.name);
  const placed = { nodes: [{ offer, needs, ranks: null }], limits, backfillFor, line };
  assign(pool, job, placed, [snapshots ? { ...whole, snapshots } : whole], now);
  noteFreshStart(pool, job, machine, snapshots, now);
}

const cutOff = (order: WorkOrder): WorkOrder => ({
  ...order,
  withoutNetwork: true,
  needs: [...(order.needs ?? []), "no-network" satisfies Capability],
});

/** Adds what the job's own settings cannot tell: its secrets, its software, and the folders that its machine shares. */
export function finishOrder(pool: Pool, job: Job, order: WorkOrder, machine: string): WorkOrder {
  const { owner } = job.batch.record;
  const decrypted = pool.settings.decryptOrder?.(order, owner) ?? order;
  return withSharedFolders(pool, withSoftware(pool, decrypted, revisionOf(job).plan, machine), owner, machine);
}

/** Records an attempt, and sends each of its nodes its order. */
export function assign(
  pool: Pool,
  job: Job,
  {
    nodes,
    limits,
    backfillFor,
    line,
  }: { nodes: NodeFit[]; limits: LimitUse; backfillFor: string | null; line?: string },
  orders: WorkOrder[],
  now: Instant,
): void {
  const { owner } = job.batch.record;
  const [first, ...others] = nodes.map(({ offer: { name }, needs, ranks }, number): AttemptNode => ({
    number,
    machine: name,
    room: machineNamed(pool, name).record.room,
    resources: needs,
    ranks,
  }));
  if (!first) throw new Error("An attempt needs a node.");
  const isGang = orders[0]?.gang !== undefined;
  const ceilings = nodes.map(({ offer, needs }) =>
    ceilingOf(pool, job, { machine: machineNamed(pool, offer.name), resources: needs, isGang }, now),
  );
  const queuedAt = job.attempt ? now : job.record.changedAt;
  if (!job.attempt) {
    job.record.machine = first.machine;
    moveJob(pool, job, { state: "active" }, now);
  }
  const record: AttemptRecord = {
    batchId: job.record.batchId,
    index: job.record.index,
    number: ++job.record.attempts,
    revision: job.record.revision,
    state: "assigned",
    nodes: [first, ...others],
    reason: null,
    lostSeconds: null,
    backfillFor,
    editedArguments: editedArgumentsOf(job),
    line: line ?? null,
    freezes: null,
    shared: isGang ? { entries: {}, latest: {} } : null,
    queuedAt,
    assignedAt: now,
    startedAt: null,
    endedAt: null,
  };
  pool.journal.rows.jobs.add(job.record);
  pool.journal.rows.attempts.add(record);
  pool.journal.rows.assignments.add(record);
  settleShare(pool, owner, now).firstUsedAt ??= now;
  remember(pool, job.batch, { waitingSince: now });
  if (line !== undefined && pool.lines.has(line)) countSentAhead(pool, job.batch, 1);
  for (const { id, machine, node } of addAttempt(pool, record, job, limits)) {
    const order = orders[node.number];
    if (!order) continue;
    noteDownloads(pool, job, machine);
    const { resources } = node;
    const ceiling = ceilings[node.number];
    pool.tell(machine, { type: "launch", id, owner, resources, ceiling, line, order: withOutputs(order, machine) });
  }
}
