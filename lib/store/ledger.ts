import type { EnergyKey, Instant, LedgerHours } from "@/lib/model";
import { Prisma, type PrismaClient } from "./generated/client";
export interface LedgerQuery {
  by: EnergyKey;
  /** Midnights in UTC. The last is left out. */
  from: Instant;
  to: Instant;
  owner?: string;
}

const KEY_SQL: Record<EnergyKey, Prisma.Sql> = {
  room: Prisma.sql`room`,
  user: Prisma.sql`"user"`,
  batch: Prisma.sql`coalesce(nullif("batchId", 0)::text, '')`,
  day: Prisma.sql`to_char(day AT TIME ZONE 'UTC', 'YYYY-MM-DD')`,
};

/** By room as well, since each has its own watts. */
export function sumLedger(
  prisma: PrismaClient,
  { by, from, to, owner }: LedgerQuery,
): Promise<(LedgerHours & { key: string; room: string })[]> {
  return prisma.$queryRaw`
    SELECT ${KEY_SQL[by]} AS key, room, sum("usefulHours") AS "usefulHours", sum("evictedHours") AS "evictedHours",
      sum("idleHours") AS "idleHours", sum("asleepHours") AS "asleepHours"
    FROM "Ledger" WHERE day >= to_timestamp(${from / 1000}::float8) AND day < to_timestamp(${to / 1000}::float8)
      ${owner === undefined ? Prisma.empty : Prisma.sql`AND "user" = ${owner}`}
    GROUP BY 1, 2`;
}
