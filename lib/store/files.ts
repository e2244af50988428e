import type { PrismaClient } from "./generated/client";
import { readOutput, type StoredOutput } from "./rows";

export async function recordUpload(
  prisma: PrismaClient,
  userName: string,
  hash: string,
  sizeBytes: number,
): Promise<void> {
  await prisma.upload.createMany({ data: { userName, hash, sizeBytes }, skipDuplicates: true });
}

/** The sizes of those files that the user has uploaded, by hash. */
export async function uploadsAmong(
  prisma: PrismaClient,
  userName: string,
  hashes: string[],
): Promise<Map<string, number>> {
  const rows = await prisma.$queryRaw<{ hash: string; sizeBytes: bigint }[]>`
    SELECT hash, "sizeBytes" FROM "Upload"
    WHERE "userName" = ${userName} AND hash IN (SELECT jsonb_array_elements_text(${JSON.stringify(hashes)}::text::jsonb))`;
  return new Map(rows.map(({ hash, sizeBytes }) => [hash, Number(sizeBytes)]));
}

export interface OutputQuery {
  batchId: number;
  /** Whether that is a workflow, whose outputs are those of its batches. */
  isWorkflow?: boolean;
  index?: number;
  after?: number;
  withContent: boolean;
  limit: number;
}

export async function listOutputs(
  prisma: PrismaClient,
  { batchId, isWorkflow, index, after, withContent, limit }: OutputQuery,
): Promise<StoredOutput[]> {
  const where = {
    ...(isWorkflow ? { job: { batch: { workflowId: batchId } } } : { batchId }),
    index,
    id: { gt: after },
  };
  return (
    await prisma.output.findMany({ where, omit: { content: !withContent }, orderBy: { id: "asc" }, take: limit })
  ).map(readOutput);
}

export async function findOutput(prisma: PrismaClient, batchId: number, id: number): Promise<StoredOutput | undefined> {
  const row = await prisma.output.findUnique({ where: { id, batchId } });
  return row ? readOutput(row) : undefined;
}
