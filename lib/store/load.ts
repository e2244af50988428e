import {
  type BatchRecord,
  type Instant,
  OPEN_STATES,
  type Snapshot,
  SUBMISSION_KEY_LIFE_MS,
  type Template,
} from "@/lib/model";
import type { PrismaClient } from "./generated/client";
import { readAttempt, readBatch, readEnrolment, readFile, readJob, readMachine, readRoom } from "./rows";

const IS_OPEN = { finishedAt: null };

export async function load(prisma: PrismaClient, now: Instant): Promise<Snapshot> {
  const keyed = { submissionKey: { not: null }, submittedAt: { gt: new Date(now - SUBMISSION_KEY_LIFE_MS) } };
  return {
    lastBatchId: (await prisma.batch.aggregate({ _max: { id: true } }))._max.id ?? 0,
    rooms: (await prisma.room.findMany()).map(readRoom),
    enrolments: (
      await prisma.enrolment.findMany({ where: { usesLeft: { gt: 0 }, expiresAt: { gt: new Date(now) } } })
    ).map(readEnrolment),
    machines: (await prisma.machine.findMany()).map(readMachine),
    batches: await loadOpenBatches(prisma),
    keyedBatches: (await prisma.batch.findMany({ where: keyed, orderBy: { id: "asc" } })).map(readBatch),
    jobs: (await prisma.job.findMany({ where: { batch: IS_OPEN, state: { in: OPEN_STATES } } })).map(readJob),
    attempts: await loadLiveAttempts(prisma),
  };
}

function groupBy<Row>(rows: Row[], keyOf: (row: Row) => string | number): (key: string | number) => Row[] {
  const groups = new Map<string | number, Row[]>();
  for (const row of rows) {
    if (!groups.has(keyOf(row))) groups.set(keyOf(row), []);
    groups.get(keyOf(row))?.push(row);
  }
  return (key) => groups.get(key) ?? [];
}

// Related rows are read by a filter of their own: `include` would list every parent's key as a parameter.

async function loadOpenBatches(prisma: PrismaClient): Promise<Snapshot["batches"]> {
  const records: BatchRecord[] = (await prisma.batch.findMany({ where: IS_OPEN, orderBy: { id: "asc" } })).map(
    readBatch,
  );
  const byBatch = ({ batchId }: { batchId: number }): number => batchId;
  const templates = groupBy(await prisma.batchTemplate.findMany({ where: { batch: IS_OPEN } }), byBatch);
  const files = groupBy(
    await prisma.batchFile.findMany({ where: { batch: IS_OPEN }, orderBy: { position: "asc" } }),
    byBatch,
  );
  const rows = await prisma.$queryRaw<{ batchId: number; index: number }[]>`
    SELECT job."batchId", job.index FROM "Batch" batch JOIN "Job" job ON job."batchId" = batch.id AND job.index >= batch.cursor
    WHERE batch."finishedAt" IS NULL ORDER BY job.index`;
  const rowsFromCursor = groupBy(rows, byBatch);
  return records.map((record) => ({
    record,
    contents: {
      batchId: record.id,
      template: templates(record.id)[0]?.template as unknown as Template,
      files: files(record.id).map(readFile),
    },
    rowsFromCursor: rowsFromCursor(record.id).map(({ index }) => index),
  }));
}

async function loadLiveAttempts(prisma: PrismaClient): Promise<Snapshot["attempts"]> {
  const where = { endedAt: null };
  const nodes = groupBy(
    await prisma.attemptNode.findMany({ where: { of: where } }),
    (node) => `${node.batchId}.${node.index}.${node.attempt}`,
  );
  const rows = await prisma.attempt.findMany({ where });
  return rows.map((row) => readAttempt({ ...row, nodes: nodes(`${row.batchId}.${row.index}.${row.number}`) }));
}
