import { limitsOf } from "@/lib/matchmaker";
import {
  attemptIdOf,
  type AttemptRecord,
  FileTree,
  type Instant,
  pathInFolder,
  Plan,
  RangeSet,
  type Snapshot,
  type StoredBatch,
  type StoredWorkflow,
  USUAL_RULES,
} from "@/lib/model";
import { addAttempt } from "./attempts";
import { noteFault } from "./faults/contain";
import { holdFaulty } from "./faults/hold-faulty";
import { addMachine } from "./machines";
import { Pool, type PoolSettings, submissionKeyOf } from "./pool";
import { enqueueBatch, quickValueOf } from "./queueing";
import { addPilot } from "./sites/pilots";
import { roomOfSite } from "./sites/terms";
import type { Batch, Workflow } from "./state";
import { attachNodes, fileOutput } from "./workflows/nodes";
import { setWorkflowAside } from "./workflows/steer";

/** An agent that has been dialling in vain waits up to ten seconds between tries. */
const LEAST_GRACE_MS = 15_000;

/** Carries on from what was committed. Machines with attempts get a whole lease, as the silence was the portal's. */
export function loadPool(snapshot: Snapshot, settings: PoolSettings, now: Instant): Pool {
  const pool = new Pool(settings);
  Object.assign(pool, { lastBatchId: snapshot.lastBatchId, lastPilotId: snapshot.lastPilotId, loadedAt: now });
  pool.matchmaker.shares.rules = { ...USUAL_RULES, ...snapshot.rules };
  for (const share of snapshot.shares) pool.matchmaker.shares.records.set(share.user, share);
  for (const room of snapshot.rooms) pool.rooms.set(room.name, room);
  for (const habits of snapshot.habits) pool.knowledge.habits.set(habits.room, habits);
  for (const enrolment of snapshot.enrolments) pool.enrolments.set(enrolment.tokenHash, enrolment);
  for (const software of snapshot.software) pool.software.set(software.id, software);
  loadSites(pool, snapshot);
  for (const record of snapshot.machines) addMachine(pool, record);
  for (const record of snapshot.keyedBatches)
    pool.keyedBatches.set(submissionKeyOf(record.owner, record.submissionKey ?? ""), record);
  loadBatches(pool, snapshot);
  for (const record of [...snapshot.keyedBatches, ...snapshot.batches.map((each) => each.record)])
    pool.knowledge.keepPace(record);
  for (const stored of snapshot.workflows) pool.workflows.set(stored.record.id, loadWorkflow(pool, stored));
  // Of a line, only the one that started first can have been given more than the others.
  const startOf = ({ line, startedAt }: AttemptRecord): number => (line === null ? 0 : (startedAt ?? Number.MAX_VALUE));
  for (const record of snapshot.attempts.toSorted((one, other) => startOf(one) - startOf(other))) {
    const job = pool.batches.get(record.batchId)?.jobs.get(record.index);
    if (!job) throw new Error(`Attempt ${attemptIdOf(record)} is live, but has no open job.`);
    const limits = limitsOf(quickValueOf(pool, job, "ConcurrencyLimits", now));
    for (const { machine } of addAttempt(pool, record, job, limits))
      if (!machine.record.sleep)
        machine.link = { state: "suspect", leaseEndsAt: now + Math.max(settings.leaseMs, LEAST_GRACE_MS) };
  }
  for (const batch of pool.batches.values()) enqueueBatch(pool, batch);
  holdFaulty(pool, now);
  return pool;
}

/** One whose template cannot be read is loaded without it, so that it can be set aside, listed and cancelled. */
function loadBatch(pool: Pool, stored: StoredBatch): Batch {
  try {
    return restoreBatch(stored);
  } catch (error) {
    const { template } = Plan.blank(stored.record);
    const revisions = stored.revisions.map((contents) => ({ ...contents, template, files: [] }));
    const batch = restoreBatch({ ...stored, revisions });
    noteFault(pool, batch, error);
    return batch;
  }
}

export function restoreBatch({ record, revisions, rowsFromCursor }: StoredBatch): Batch {
  const rowless = RangeSet.of(record.cursor, record.size);
  for (const index of rowsFromCursor) rowless.delete(index);
  return {
    record,
    revisions: new Map(
      revisions.map(({ revision, template, files }) => [
        revision,
        { plan: new Plan(template, record.id, revision), files: new FileTree(files) },
      ]),
    ),
    rowless,
    jobs: new Map(),
  };
}

/** Likewise for a workflow whose files cannot be read. */
function loadWorkflow(pool: Pool, stored: StoredWorkflow): Workflow {
  try {
    return restoreWorkflow(pool, stored);
  } catch (error) {
    const workflow = restoreWorkflow(pool, { ...stored, contents: { ...stored.contents, files: [] }, outputs: [] });
    setWorkflowAside(pool, workflow, error);
    return workflow;
  }
}

export function restoreWorkflow(pool: Pool, { record, contents, nodes, outputs }: StoredWorkflow): Workflow {
  const workflow: Workflow = { record, definition: contents.definition, files: new Map(), nodes: [] };
  for (const entry of contents.files) {
    const path = pathInFolder(workflow.record.folder, entry.path);
    workflow.files.set(path, { ...entry, path });
  }
  for (const output of outputs) fileOutput(workflow, output, output.node);
  attachNodes(workflow, nodes);
  for (const node of workflow.nodes) node.batch = pool.batches.get(node.record.batchId ?? 0)?.record;
  return workflow;
}

function loadBatches(pool: Pool, snapshot: Snapshot): void {
  for (const stored of snapshot.batches) pool.batches.set(stored.record.id, loadBatch(pool, stored));
  for (const record of snapshot.jobs) {
    const batch = pool.batches.get(record.batchId);
    batch?.jobs.set(record.index, { record, batch, attempt: undefined });
  }
}

function loadSites(pool: Pool, { sites, pilots }: Snapshot): void {
  for (const record of sites)
    pool.sites.set(record.name, { record, room: roomOfSite(record), pilots: new Set(), outage: null });
  for (const record of pilots) {
    const site = pool.sites.get(record.site);
    if (site) addPilot(pool, site, record);
  }
}
