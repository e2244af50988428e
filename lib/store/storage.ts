// What users' files take, and the records that deleting files needs.

import type { Instant } from "@/lib/model";
import { Prisma, type PrismaClient } from "./generated/client";
import { WORK } from "./references";

export interface StorageUse {
  user: string;
  usedBytes: number;
  /** The part of that which is uploads that nothing uses. */
  spareBytes: number;
}

/** The same bytes count once for each user who has them. Without a user, it is everyone's. */
export function storageUse(prisma: PrismaClient, user?: string): Promise<StorageUse[]> {
  return prisma.$queryRaw`
    SELECT owner AS user, sum(size)::float8 AS "usedBytes",
      coalesce(sum(size) FILTER (WHERE "isSpare"), 0)::float8 AS "spareBytes"
    FROM (SELECT owner, max("sizeBytes") AS size, bool_and("isUpload") AS "isSpare"
      FROM (SELECT owner, hash, "sizeBytes", false AS "isUpload" FROM ${WORK}
        UNION ALL SELECT "userName", hash, "sizeBytes", true FROM "Upload") held
      ${user === undefined ? Prisma.empty : Prisma.sql`WHERE owner = ${user}`}
      GROUP BY owner, hash) file
    GROUP BY owner ORDER BY 2 DESC, 1`;
}

export function largestBatches(
  prisma: PrismaClient,
  user: string,
  limit: number,
): Promise<{ batch: number; name: string; isFinished: boolean; sizeBytes: number }[]> {
  return prisma.$queryRaw`
    SELECT id AS batch, name, "finishedAt" IS NOT NULL AS "isFinished", sum(file."sizeBytes")::float8 AS "sizeBytes"
    FROM (SELECT DISTINCT "batchId", hash, "sizeBytes" FROM ${WORK} WHERE owner = ${user}) file
      JOIN "Batch" ON id = file."batchId"
    GROUP BY id ORDER BY 4 DESC, id LIMIT ${limit}`;
}

export interface SpareUploads {
  user?: string;
  before?: Instant;
  among?: string[];
}

/** Drops the uploads that their user's work does not use, and says how many. At `limit`, there may be more. */
export function dropSpareUploads(prisma: PrismaClient, which: SpareUploads, limit: number): Promise<number> {
  // By its place, which a renewal moves, so that a row that has just been renewed is spared.
  return prisma.$executeRaw`DELETE FROM "Upload" WHERE ctid = ANY (ARRAY(
    SELECT ctid FROM ${spareUploadsSql(which)} LIMIT ${limit}))`;
}

export async function countSpareUploads(prisma: PrismaClient, which: SpareUploads): Promise<number> {
  const [row] = await prisma.$queryRaw<{ count: number }[]>`SELECT count(*)::int FROM ${spareUploadsSql(which)}`;
  return row?.count ?? 0;
}

function spareUploadsSql({ user, before, among }: SpareUploads): Prisma.Sql {
  const conditions = [
    Prisma.sql`NOT EXISTS (SELECT FROM ${WORK} WHERE work.owner = upload."userName" AND work.hash = upload.hash
      ${user === undefined ? Prisma.empty : Prisma.sql`AND work.owner = ${user}`})`,
    user !== undefined && Prisma.sql`"userName" = ${user}`,
    before !== undefined && Prisma.sql`"uploadedAt" < to_timestamp(${before / 1000}::float8)`,
    among !== undefined &&
      Prisma.sql`hash IN (SELECT jsonb_array_elements_text(${JSON.stringify(among)}::text::jsonb))`,
  ].filter((condition) => condition !== false);
  return Prisma.sql`"Upload" upload WHERE ${Prisma.join(conditions, " AND ")}`;
}

export async function beginDeletions(prisma: PrismaClient, hashes: string[]): Promise<Map<string, number>> {
  const rows = await prisma.deletion.createManyAndReturn({ data: hashes.map((hash) => ({ hash })) });
  return new Map(rows.map(({ hash, id }) => [hash, id]));
}

export async function endDeletions(prisma: PrismaClient, ids: number[]): Promise<void> {
  await prisma.deletion.deleteMany({ where: { id: { in: ids } } });
}

/** The latest for each hash. */
export async function unfinishedDeletions(prisma: PrismaClient): Promise<Map<string, number>> {
  return new Map((await prisma.deletion.findMany({ orderBy: { id: "asc" } })).map(({ hash, id }) => [hash, id]));
}
