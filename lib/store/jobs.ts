import {
  type AttemptRecord,
  type BatchRecord,
  type Freeze,
  frozenSecondsIn,
  type JobRecord,
  type JobState,
  rowlessRecord,
  unfrozenSecondsOf,
} from "@/lib/model";
import { listBatches } from "./batches";
import type { PrismaClient } from "./generated/client";
import { readAttempt, readJob } from "./rows";

export interface JobQuery {
  owner?: string;
  /** A batch or a workflow. */
  batchId?: number;
  states: readonly JobState[];
  after?: { batchId: number; index: number };
  limit: number;
}

/** A page of jobs in the order of their ids, by batch. Those without rows are made up. */
export async function listJobs(
  prisma: PrismaClient,
  query: JobQuery,
): Promise<{ batch: BatchRecord; jobs: JobRecord[] }[]> {
  const { owner, batchId, states, after, limit } = query;

  // One more than the page could need, as the batch that the last page ended in may have nothing left.
  const batches = await listBatches(prisma, {
    owner,
    states,
    level: "jobs",
    within: batchId,
    ids: { gte: after?.batchId },
    order: "asc",
    limit: limit + 1,
  });
  const small = batches.filter((batch) => isSmall(batch, states) && batch.id !== after?.batchId);
  const readTogether = await jobsOfSmall(prisma, small, query);
  const page = [];
  let room = limit;
  for (const batch of batches) {
    if (room === 0) break;
    const from = batch.id === after?.batchId ? after.index + 1 : 0;
    const jobs = readTogether.get(batch.id)?.slice(0, room) ?? (await jobsOf(prisma, batch, from, states, room));
    page.push({ batch, jobs });
    room -= jobs.length;
  }
  return page;
}

const MOST_JOBS_IF_SMALL = 20;

/** And all of its jobs in those states have rows. */
const isSmall = ({ size, cursor, rowless }: BatchRecord, states: readonly JobState[]): boolean =>
  size <= MOST_JOBS_IF_SMALL && (cursor >= size || !states.includes(rowless.state));

/** By batch, as far as a page can reach. A workflow has a batch for each node, and a query for each would take seconds. */
async function jobsOfSmall(
  prisma: PrismaClient,
  batches: BatchRecord[],
  { states, limit }: JobQuery,
): Promise<Map<number, JobRecord[]>> {
  const byBatch = new Map(batches.map(({ id }): [number, JobRecord[]] => [id, []]));
  if (batches.length === 0) return byBatch;
  const rows = await prisma.job.findMany({
    where: { batchId: { in: [...byBatch.keys()] }, state: { in: [...states] } },
    orderBy: [{ batchId: "asc" }, { index: "asc" }],
    take: limit,
  });
  for (const row of rows) byBatch.get(row.batchId)?.push(readJob(row));
  return byBatch;
}

async function jobsOf(
  prisma: PrismaClient,
  batch: BatchRecord,
  from: number,
  states: readonly JobState[],
  limit: number,
): Promise<JobRecord[]> {
  const rowlessFrom = states.includes(batch.rowless.state) ? batch.cursor : batch.size;
  const where = { batchId: batch.id, index: { gte: from, lt: rowlessFrom }, state: { in: [...states] } };
  const jobs =
    from < rowlessFrom
      ? (await prisma.job.findMany({ where, orderBy: { index: "asc" }, take: limit })).map(readJob)
      : [];
  // Nearly all of these are without rows, so the first window is mostly enough.
  for (
    let start = Math.max(from, rowlessFrom), size = limit;
    start < batch.size && jobs.length < limit;
    start += size, size = WINDOW
  ) {
    const window = await jobsBetween(prisma, batch, start, Math.min(start + size, batch.size));
    jobs.push(...window.filter(({ status }) => states.includes(status.state)));
  }
  return jobs.slice(0, limit);
}

const WINDOW = 1_000;

export async function jobsBetween(
  prisma: PrismaClient,
  batch: BatchRecord,
  from: number,
  to: number,
): Promise<JobRecord[]> {
  const rows = await prisma.job.findMany({ where: { batchId: batch.id, index: { gte: from, lt: to } } });
  const byIndex = new Map(rows.map((row) => [row.index, readJob(row)]));
  return Array.from(
    { length: to - from },
    (_, offset) => byIndex.get(from + offset) ?? rowlessRecord(batch, from + offset),
  );
}

/** The latest hundred, oldest first. */
export async function attemptsOf(prisma: PrismaClient, batchId: number, index: number): Promise<AttemptRecord[]> {
  const rows = await prisma.attempt.findMany({
    where: { batchId, index },
    include: { nodes: true },
    orderBy: { number: "desc" },
    take: 100,
  });
  return rows.reverse().map(readAttempt);
}

/** By index, the run time of each job's last attempt that ran. */
export async function lastRunSecondsOf(
  prisma: PrismaClient,
  batchId: number,
  indices: number[],
): Promise<Map<number, number>> {
  const rows = await prisma.attempt.findMany({
    where: { batchId, index: { in: indices }, startedAt: { not: null } },
    select: { index: true, startedAt: true, endedAt: true, freezes: true },
    orderBy: { number: "asc" },
  });
  const seconds = new Map<number, number>();
  for (const { index, startedAt, endedAt, freezes } of rows) {
    if (!startedAt || !endedAt) continue;
    const frozenSeconds = frozenSecondsIn(freezes as Freeze[] | null, Number(endedAt));
    seconds.set(index, unfrozenSecondsOf({ startedAt: Number(startedAt), endedAt: Number(endedAt), frozenSeconds }));
  }
  return seconds;
}

/** Those that have rows. */
export async function jobsIn(
  prisma: PrismaClient,
  batchId: number,
  states: JobState[],
  indices?: number[],
): Promise<JobRecord[]> {
  const rows = await prisma.job.findMany({
    where: { batchId, state: { in: states }, ...(indices?.length === 1 && { index: indices[0] }) },
    orderBy: { index: "asc" },
  });
  const wanted = indices && new Set(indices);
  return rows.filter(({ index }) => wanted?.has(index) ?? true).map(readJob);
}

/** In the order of their indices. Those without rows are made up. */
export async function jobsAt(prisma: PrismaClient, batch: BatchRecord, indices: number[]): Promise<JobRecord[]> {
  const wanted = [...new Set(indices)].filter((index) => index < batch.size).sort((one, other) => one - other);
  const rows = await prisma.job.findMany({ where: { batchId: batch.id, index: { in: wanted } } });
  const byIndex = new Map(rows.map((row) => [row.index, readJob(row)]));
  return wanted.map((index) => byIndex.get(index) ?? rowlessRecord(batch, index));
}

/** The latest first. */
export async function attemptsOn(prisma: PrismaClient, machine: string, limit: number): Promise<AttemptRecord[]> {
  const nodes = await prisma.attemptNode.findMany({
    where: { machine },
    include: { of: { include: { nodes: true } } },
    orderBy: { assignedAt: "desc" },
    take: limit,
  });
  return nodes.map((node) => readAttempt(node.of));
}

/** The first jobs of a batch or a workflow that have edits of their own. */
export async function editedJobsOf(prisma: PrismaClient, batchId: number, limit: number): Promise<JobRecord[]> {
  const parts = await prisma.batch.findMany({ where: { workflowId: batchId }, select: { id: true }, take: 1_000 });
  const where = { batchId: { in: [batchId, ...parts.map(({ id }) => id)] }, edits: { not: {} } };
  const rows = await prisma.job.findMany({ where, orderBy: [{ batchId: "asc" }, { index: "asc" }], take: limit });
  return rows.map(readJob);
}
