import { type BatchRecord, MATLAB_STAGES, type MatlabRun } from "@/lib/model";
import type { Prisma, PrismaClient } from "./generated/client";

const json = (value: object): Prisma.InputJsonValue => value;

/** The same key gives the same run. */
export async function createMatlabRun(
  prisma: PrismaClient,
  { owner, settings, target, files }: Pick<MatlabRun, "owner" | "settings" | "target" | "files">,
  submissionKey?: string,
): Promise<number> {
  const earlier =
    submissionKey && (await prisma.matlabRun.findFirst({ where: { owner, submissionKey }, select: { id: true } }));
  const data = {
    owner,
    submissionKey,
    settings: json(settings),
    target: json(target),
    files: json(files),
    batches: {},
    isOpen: true,
  };
  return (earlier || (await prisma.matlabRun.create({ data, select: { id: true } }))).id;
}

export async function findMatlabRun(prisma: PrismaClient, id: number): Promise<MatlabRun | undefined> {
  return ((await prisma.matlabRun.findUnique({ where: { id }, omit: { isOpen: true, submissionKey: true } })) ??
    undefined) as MatlabRun | undefined;
}

export async function saveMatlabProgress(
  prisma: PrismaClient,
  { id, batches, fault }: Pick<MatlabRun, "id" | "batches" | "fault">,
  isOpen: boolean,
): Promise<void> {
  await prisma.matlabRun.update({ where: { id }, data: { batches, fault, isOpen }, select: { id: true } });
}

/** The open runs or, given a batch, those that it is a stage of. */
export async function matlabRunIds(prisma: PrismaClient, batch?: Pick<BatchRecord, "id" | "owner">): Promise<number[]> {
  const where = batch
    ? { owner: batch.owner, OR: MATLAB_STAGES.map((stage) => ({ batches: { path: [stage], equals: batch.id } })) }
    : { isOpen: true };
  return (await prisma.matlabRun.findMany({ where, select: { id: true } })).map(({ id }) => id);
}
