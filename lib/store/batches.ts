import { type BatchRecord, isOpen, type JobState, type Template } from "@/lib/model";
import type { PrismaClient } from "./generated/client";
import { readBatch } from "./rows";

export async function findBatch(prisma: PrismaClient, id: number): Promise<BatchRecord | undefined> {
  const row = await prisma.batch.findUnique({ where: { id } });
  return row ? readBatch(row) : undefined;
}

export async function templateOf(prisma: PrismaClient, batchId: number): Promise<Template> {
  return (await prisma.batchTemplate.findUniqueOrThrow({ where: { batchId } })).template as unknown as Template;
}

export async function newestBatches(
  prisma: PrismaClient,
  query: { owner?: string; before?: number; limit: number },
): Promise<BatchRecord[]> {
  const where = { owner: query.owner, id: { lt: query.before } };
  return (await prisma.batch.findMany({ where, orderBy: { id: "desc" }, take: query.limit })).map(readBatch);
}

/** Oldest first, and only batches that have jobs in these states. */
export async function batchesWithJobs(
  prisma: PrismaClient,
  query: { owner?: string; from: number; to?: number; states: readonly JobState[]; limit: number },
): Promise<BatchRecord[]> {
  const where = {
    owner: query.owner,
    id: { gte: query.from, lte: query.to },
    finishedAt: query.states.every(isOpen) ? null : undefined,
    OR: query.states.map((state) => ({ counts: { path: [state], gt: 0 } })),
  };
  return (await prisma.batch.findMany({ where, orderBy: { id: "asc" }, take: query.limit })).map(readBatch);
}
