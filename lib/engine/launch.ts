import type { Placement } from "@/lib/matchmaker";
import { type AttemptRecord, type Instant, settingsOn, workOrderFor } from "@/lib/model";
import { addAttempt, settleShare } from "./attempts";
import { moveJob } from "./jobs";
import { Pool } from "./pool";
import { viewOf } from "./queueing";
import type { Job } from "./state";

/** Gives a queued job an attempt, or a running one a second. Throws a refusal, before any change, if its settings make no sense. */
export function launch(
  pool: Pool,
  job: Job,
  { offer, needs, limits }: Omit<Placement, "batchId" | "index">,
  now: Instant,
): void {
  const machine = pool.machines.get(offer.name);
  if (!machine) throw new Error(`The matchmaker chose ${offer.name}, which is not a machine.`);
  const [view, context] = [viewOf(job), pool.contextAt(now)];
  const order = workOrderFor(
    view,
    settingsOn(offer.ad, view, context),
    job.batch.files,
    pool.rules.allowedHosts,
    context,
  );
  const queuedAt = job.attempt ? now : job.record.changedAt;
  if (!job.attempt) {
    job.record.machine = offer.name;
    moveJob(pool, job, { state: "active" }, now);
  }
  const record: AttemptRecord = {
    batchId: job.record.batchId,
    index: job.record.index,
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
  pool.journal.rows.jobs.add(job.record);
  pool.journal.rows.attempts.add(record);
  settleShare(pool, view.batch.owner, now).firstUsedAt ??= now;
  const { id } = addAttempt(pool, record, job, machine, limits);
  pool.tell(machine, { type: "launch", id, owner: view.batch.owner, resources: needs, order });
}
