import {
  type BatchRecord,
  isOpen,
  type JobState,
  type Member,
  type NodeRecord,
  type Template,
  type WorkflowDefinition,
} from "@/lib/model";
import { conditionsOfShared } from "./batch-terms";
import type { PrismaClient } from "./generated/client";
import { readBatch, readNode } from "./rows";

export async function findBatch(prisma: PrismaClient, id: number): Promise<BatchRecord | undefined> {
  const row = await prisma.batch.findUnique({ where: { id } });
  return row ? readBatch(row) : undefined;
}

export async function templateOf(prisma: PrismaClient, batchId: number, revision: number): Promise<Template> {
  const where = { batchId_revision: { batchId, revision } };
  return (await prisma.batchTemplate.findUniqueOrThrow({ where })).template as unknown as Template;
}

/** Of those batches' first revisions. */
export async function firstTemplatesOf(
  prisma: PrismaClient,
  batchIds: number[],
): Promise<{ batchId: number; template: Template }[]> {
  const rows = await prisma.batchTemplate.findMany({
    where: { batchId: { in: batchIds }, revision: 1 },
    select: { batchId: true, template: true },
  });
  return rows.map((row) => ({ ...row, template: row.template as unknown as Template }));
}

export interface BatchQuery {
  owner?: string;
  /** With the owner's, or alone if there is none, what is shared with this member. */
  sharedWith?: Member;
  /** What users submitted, which is workflows and not their batches; or all that holds jobs, which is the reverse. */
  level: "submitted" | "jobs";
  /** This batch, or those of this workflow. */
  within?: number;
  folder?: string;
  /** Part of the name, in any case. */
  search?: string;
  /** Only batches that have jobs in one of these. */
  states: readonly JobState[];
  ids: { gte?: number; lte?: number; lt?: number };
  order: "asc" | "desc";
  limit: number;
}

export async function listBatches(
  prisma: PrismaClient,
  { owner, sharedWith, level, within, folder, search, states, ids, order, limit }: BatchQuery,
): Promise<BatchRecord[]> {
  const shared = sharedWith && (await conditionsOfShared(prisma, sharedWith));
  const where = {
    folder,
    name: search ? { contains: search.replace(/[\\%_]/g, "\\$&"), mode: "insensitive" as const } : undefined,
    id: ids,
    AND: [
      shared ? { OR: owner === undefined ? shared : [{ owner }, ...shared] } : { owner },
      level === "jobs" ? { kind: "jobs" } : { workflowId: null },
      within === undefined ? {} : { OR: [{ id: within }, { workflowId: within }] },
    ],
    finishedAt: states.every(isOpen) ? null : undefined,
    OR: states.map((state) => ({ counts: { path: [state], gt: 0 } })),
  };
  return (await prisma.batch.findMany({ where, orderBy: { id: order }, take: limit })).map(readBatch);
}

export async function nodesOf(
  prisma: PrismaClient,
  workflowId: number,
  after: number,
  limit: number,
  state?: JobState,
): Promise<NodeRecord[]> {
  return (
    await prisma.node.findMany({
      where: { workflowId, state, number: { gt: after } },
      orderBy: { number: "asc" },
      take: limit,
    })
  ).map(readNode);
}

export async function definitionOf(
  prisma: PrismaClient,
  batchId: number,
  revision: number,
): Promise<WorkflowDefinition> {
  return (await templateOf(prisma, batchId, revision)) as unknown as WorkflowDefinition;
}
