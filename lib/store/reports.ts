import type { AuditRecord, HistorySpan, Instant, PoolSample, UsageKey } from "@/lib/model";
import { frozenSecondsSql } from "./freezes";
import { Prisma, type PrismaClient } from "./generated/client";
import { IS_LAST_RUN } from "./past-attempts";

export interface AuditQuery {
  target?: string;
  admin?: string;
  before?: number;
  limit: number;
}

/** The latest first. */
export async function listAudits(
  prisma: PrismaClient,
  { target, admin, before, limit }: AuditQuery,
): Promise<(AuditRecord & { id: number })[]> {
  const rows = await prisma.audit.findMany({
    where: { target, admin, id: { lt: before } },
    orderBy: { id: "desc" },
    take: limit,
  });
  return rows.map((row) => ({ ...row, at: row.at.getTime() }));
}

/** Drops the span's samples from before `keptFrom`. */
export async function saveSample(
  prisma: PrismaClient,
  span: HistorySpan,
  { at, ...figures }: PoolSample,
  keptFrom: Instant,
): Promise<void> {
  const key = { span, at: new Date(at) };
  await prisma.sample.upsert({ where: { span_at: key }, create: { ...key, figures }, update: { figures } });
  await prisma.sample.deleteMany({ where: { span, at: { lt: new Date(keptFrom) } } });
}

export async function listSamples(prisma: PrismaClient, span: HistorySpan, from: Instant): Promise<PoolSample[]> {
  const rows = await prisma.sample.findMany({ where: { span, at: { gte: new Date(from) } }, orderBy: { at: "asc" } });
  return rows.map(({ at, figures }) => ({ ...(figures as Omit<PoolSample, "at">), at: at.getTime() }));
}

export interface UsageQuery {
  by: UsageKey;
  from: Instant;
  to: Instant;
  now: Instant;
  owner?: string;
}

export interface UsageRow {
  key: string;
  attempts: number;
  evictions: number;
  coreHours: number;
  lostCoreHours: number;
}

/** The group that `owner` was in when an attempt started. */
const GROUP_SQL = Prisma.sql`coalesce((SELECT coalesce("group", '') FROM jsonb_to_recordset(share."formerGroups") AS former("group" text, until float8)
  WHERE until > start * 1000 ORDER BY until LIMIT 1), share."group", '')`;

const USAGE_KEY_SQL: Record<UsageKey, Prisma.Sql> = {
  user: Prisma.sql`owner`,
  group: GROUP_SQL,
  room: Prisma.sql`room`,
  day: Prisma.sql`to_char(to_timestamp(day * 86400) AT TIME ZONE 'UTC', 'YYYY-MM-DD')`,
};

const ranBetween = (
  from: Instant,
  to: Instant,
): Prisma.Sql => Prisma.sql`"startedAt" < to_timestamp(${to / 1000}::float8)
  AND ("endedAt" IS NULL OR "endedAt" >= to_timestamp(${from / 1000}::float8))`;

/** The seconds that an attempt ran between two times, less any that it spent frozen. */
const runSecondsSql = (from: Prisma.Sql, to: Prisma.Sql): Prisma.Sql =>
  Prisma.sql`greatest(least(finish, ${to}) - greatest(start, ${from}) - ${frozenSecondsSql(from, Prisma.sql`least(finish, ${to})`)}, 0)`;

/**
 * An attempt's time is cut at each midnight, so that periods add up. Its lost work is the last part of that time, and is cut
 * in the same way, so no day loses more than it ran. The attempt itself counts on the day that it started, and its
 * eviction on the day that it ended. `from` and `to` are midnights, in UTC.
 */
export function sumUsage(prisma: PrismaClient, { by, from, to, now, owner }: UsageQuery): Promise<UsageRow[]> {
  const times = Prisma.sql`date_part('epoch', "startedAt") AS start, coalesce(date_part('epoch', "endedAt"), ${now / 1000}::float8) AS finish`;
  const isInPeriod = ranBetween(from, to);
  const midnight = Prisma.sql`(day + 1) * 86400`;
  const ranThatDay = runSecondsSql(Prisma.sql`day * 86400`, midnight);
  const ranLater = runSecondsSql(midnight, Prisma.sql`finish`);
  return prisma.$queryRaw<UsageRow[]>`
    WITH node AS (
      SELECT owner, state, "lostSeconds", freezes, ${times}, node.number, room, (resources->>'cpus')::int AS cores
      FROM "Attempt" run
        JOIN "AttemptNode" node ON (node."batchId", node.index, node.attempt) = (run."batchId", run.index, run.number)
        JOIN "Batch" batch ON batch.id = run."batchId"
      WHERE ${isInPeriod}
      UNION ALL
      SELECT owner, state, "lostSeconds", freezes, ${times}, (position - 1)::int, node->>'room', (node->>'cores')::int
      FROM "PastAttempt", jsonb_array_elements(nodes) WITH ORDINALITY AS listed(node, position)
      WHERE ${isInPeriod})
    SELECT ${USAGE_KEY_SQL[by]} AS key,
      count(*) FILTER (WHERE node.number = 0 AND day = floor(start / 86400))::int AS attempts,
      count(*) FILTER (WHERE node.number = 0 AND day = floor(finish / 86400) AND state IN ('evicted', 'lost'))::int AS evictions,
      sum(cores * ${ranThatDay}) / 3600 AS "coreHours",
      coalesce(sum(cores * least(greatest("lostSeconds" - ${ranLater}, 0), ${ranThatDay})) FILTER (WHERE "lostSeconds" > 0), 0) / 3600 AS "lostCoreHours"
    FROM node LEFT JOIN "Share" share ON share."user" = owner,
      generate_series(floor(greatest(start, ${from / 1000}::float8) / 86400)::bigint,
        floor(least(finish, ${to / 1000 - 1}::float8) / 86400)::bigint) AS day
    ${owner === undefined ? Prisma.empty : Prisma.sql`WHERE owner = ${owner}`}
    GROUP BY 1 ORDER BY ${by === "day" ? Prisma.sql`1` : Prisma.sql`"coreHours" DESC, 1`}`;
}

export interface GroupJobs {
  /** Empty for the users who were in none, and null for the row of totals. */
  group: string | null;
  /** Those who had a job running in the period. */
  users: number;
  /** Those whose last run ended in the period. */
  jobs: number;
  failedJobs: number;
}

/** Its groups are those of `sumUsage`. */
export function countJobsByGroup(
  prisma: PrismaClient,
  { from, to }: { from: Instant; to: Instant },
): Promise<GroupJobs[]> {
  const times = Prisma.sql`date_part('epoch', "startedAt") AS start, "endedAt" < to_timestamp(${to / 1000}::float8) AS "hasEnded"`;
  return prisma.$queryRaw<GroupJobs[]>`
    WITH attempt AS (
      SELECT owner, ${times}, ${IS_LAST_RUN} AS "isLastRun", run.reason IS NULL AS "hasSucceeded"
      FROM "Attempt" run JOIN "Batch" batch ON batch.id = run."batchId" WHERE ${ranBetween(from, to)}
      UNION ALL
      SELECT owner, ${times}, "isLastRun", "hasSucceeded" FROM "PastAttempt" WHERE ${ranBetween(from, to)})
    SELECT "group", count(DISTINCT owner)::int AS users,
      count(*) FILTER (WHERE "hasEnded" AND "isLastRun")::int AS jobs,
      count(*) FILTER (WHERE "hasEnded" AND "isLastRun" AND NOT "hasSucceeded")::int AS "failedJobs"
    FROM (SELECT attempt.*, ${GROUP_SQL} AS "group" FROM attempt LEFT JOIN "Share" share ON share."user" = owner) grouped
    GROUP BY ROLLUP ("group") ORDER BY 1`;
}
