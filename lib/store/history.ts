import type { EventRecord, MailRecord } from "@/lib/model";
import type { PrismaClient } from "./generated/client";
import { readEvent } from "./rows";

export interface EventQuery {
  batchId: number;
  isWorkflow: boolean;
  /** With the events that happened to many jobs at once, which may or may not include this one. */
  index?: number;
  after?: number;
  limit: number;
}

export async function listEvents(
  prisma: PrismaClient,
  { batchId, isWorkflow, index, after, limit }: EventQuery,
): Promise<(EventRecord & { id: number })[]> {
  const where = {
    ...(isWorkflow ? { batch: { workflowId: batchId } } : { batchId }),
    ...(index !== undefined && { OR: [{ index }, { index: null }] }),
    id: { gt: after },
  };
  return (await prisma.event.findMany({ where, orderBy: { id: "asc" }, take: limit })).map(readEvent);
}

export async function owedMails(prisma: PrismaClient): Promise<(MailRecord & { id: number })[]> {
  return (await prisma.mail.findMany({ orderBy: { id: "asc" }, take: 100 })) as (MailRecord & { id: number })[];
}

export async function dropMail(prisma: PrismaClient, id: number): Promise<void> {
  await prisma.mail.deleteMany({ where: { id } });
}

/** The latest first. */
export async function safeguardEvents(prisma: PrismaClient, batchId: number, limit: number): Promise<EventRecord[]> {
  const where = { batchId, what: { path: ["kind"], equals: "safeguard" } };
  return (await prisma.event.findMany({ where, orderBy: { id: "desc" }, take: limit })).map(readEvent);
}
