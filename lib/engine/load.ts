import { attemptIdOf, FileTree, type Instant, Plan, RangeSet, type Snapshot } from "@/lib/model";
import { addAttempt } from "./attempts";
import { addMachine } from "./machines";
import { Pool, type PoolSettings, submissionKeyOf } from "./pool";
import { enqueueBatch } from "./queueing";

/** Carries on from what was committed. Machines with attempts get a whole lease, as the silence was the portal's. */
export function loadPool(snapshot: Snapshot, settings: PoolSettings, now: Instant): Pool {
  const pool = new Pool(settings);
  pool.lastBatchId = snapshot.lastBatchId;
  for (const room of snapshot.rooms) pool.rooms.set(room.name, room);
  for (const enrolment of snapshot.enrolments) pool.enrolments.set(enrolment.tokenHash, enrolment);
  for (const record of snapshot.machines) addMachine(pool, record);
  for (const record of snapshot.keyedBatches)
    pool.keyedBatches.set(submissionKeyOf(record.owner, record.submissionKey ?? ""), record);
  loadBatches(pool, snapshot);
  for (const record of snapshot.attempts) {
    const job = pool.batches.get(record.batchId)?.jobs.get(record.index);
    const machine = pool.machines.get(record.nodes[0].machine);
    if (!job || !machine) throw new Error(`Attempt ${attemptIdOf(record)} is live, but has no open job or no machine.`);
    machine.link = { state: "suspect", leaseEndsAt: now + settings.leaseMs };
    addAttempt(pool, record, job, machine);
  }
  for (const batch of pool.batches.values()) enqueueBatch(pool, batch);
  return pool;
}

function loadBatches(pool: Pool, snapshot: Snapshot): void {
  for (const { record, contents, rowsFromCursor } of snapshot.batches) {
    const rowless = RangeSet.of(record.cursor, record.size);
    for (const index of rowsFromCursor) rowless.delete(index);
    const [plan, files] = [new Plan(contents.template, record.id), new FileTree(contents.files)];
    pool.batches.set(record.id, { record, plan, files, rowless, jobs: new Map() });
  }
  for (const record of snapshot.jobs) {
    const batch = pool.batches.get(record.batchId);
    batch?.jobs.set(record.index, { record, batch, attempt: undefined });
  }
}
