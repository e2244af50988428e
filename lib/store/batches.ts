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

export interface BatchQuery {
  owner?: string;
  /** Only batches that have jobs in one of these. */
  states: readonly JobState[];
  ids: { gte?: number; lte?: number; lt?: number };
  order: "asc" | "desc";
  limit: number;
}

export async function listBatches(
  prisma: PrismaClient,
  { owner, states, ids, order, limit }: BatchQuery,
): Promise<BatchRecord[]> {
  const where = {
    owner,
    id: ids,
    finishedAt: states.every(isOpen) ? null : undefined,
    OR: states.map((state) => ({ counts: { path: [state], gt: 0 } })),
  };
  return (await prisma.batch.findMany({ where, orderBy: { id: order }, take: limit })).map(readBatch);
}
