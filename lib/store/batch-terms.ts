import { type BatchTerms, type Member, NOBODY } from "@/lib/model";
import type { Prisma, PrismaClient } from "./generated/client";

/** A workflow's batches go by the terms of the workflow, and a MATLAB run's by those of the run. */
export type TermsKey = { batchId: number } | { runId: number };

export async function termsOf(prisma: PrismaClient, key: TermsKey): Promise<BatchTerms> {
  const select = { isKept: true, readers: true, steerers: true };
  const row = (await prisma.batchTerms.findUnique({ where: key, select })) as BatchTerms | null;
  return row ?? { isKept: false, readers: NOBODY, steerers: NOBODY };
}

export async function changeTerms(prisma: PrismaClient, key: TermsKey, change: Partial<BatchTerms>): Promise<void> {
  await prisma.batchTerms.upsert({ where: key, create: { ...key, ...change }, update: change });
}

export async function ownerOfMatlabRun(prisma: PrismaClient, id: number): Promise<string | undefined> {
  return (await prisma.matlabRun.findUnique({ where: { id }, select: { owner: true } }))?.owner;
}

export async function isAnyKept(prisma: PrismaClient, batchIds: number[], runIds: number[]): Promise<boolean> {
  const where = { isKept: true, OR: [{ batchId: { in: batchIds } }, { runId: { in: runIds } }] };
  return (await prisma.batchTerms.count({ where })) > 0;
}

export function termsNaming({ name, group }: Member): Prisma.BatchTermsWhereInput {
  const filters: Prisma.JsonFilter[] = [
    { path: ["users"], array_contains: [name] },
    ...(group === null ? [] : [{ path: ["groups"], array_contains: [group] }]),
  ];
  return { OR: filters.flatMap((filter) => [{ readers: filter }, { steerers: filter }]) };
}

/** One of these holds for each batch that is shared with the member, other than a workflow's. */
export async function conditionsOfShared(prisma: PrismaClient, member: Member): Promise<Prisma.BatchWhereInput[]> {
  const rows = await prisma.batchTerms.findMany({
    where: termsNaming(member),
    select: { batchId: true, run: { select: { id: true, owner: true } } },
  });
  return [
    { id: { in: rows.flatMap(({ batchId }) => batchId ?? []) } },
    ...rows.flatMap(({ run }) => (run ? { owner: run.owner, submissionKey: { startsWith: `matlab:${run.id}:` } } : [])),
  ];
}

export function countSharedWithGroup(prisma: PrismaClient, group: string): Promise<number> {
  return prisma.batchTerms.count({ where: termsNaming({ name: "", group }) });
}
