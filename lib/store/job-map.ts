import { causeOf, JOB_STATES, type JobState, type Range, RangeSet, type RowlessStatus } from "@/lib/model";
import { Prisma, type PrismaClient } from "./generated/client";

/** Neighbouring jobs in one state. */
export interface Stretch extends Range {
  state: JobState;
}

export interface JobFilter {
  cause?: string;
  machine?: string;
}

interface Found {
  size: number;
  cursor: number;
  rowless: RowlessStatus;
  /** A multirange for each state, such as {[0,5),[7,8)}. */
  ranges: Partial<Record<JobState, string>> | null;
}

/**
 * The state of each of a batch's jobs, in order. Most rows of a large batch have succeeded, so those are not read: every
 * job below the cursor has a row, and a gap there can be nothing else. One statement reads the cursor and the rows.
 */
export async function mapJobs(
  prisma: PrismaClient,
  batchId: number,
  { cause, machine }: JobFilter = {},
): Promise<Stretch[]> {
  const isFiltered = cause !== undefined || machine !== undefined;
  const rows = Prisma.sql`SELECT state, index FROM "Job" WHERE "batchId" = ${batchId}`;
  const others = Prisma.join(JOB_STATES.filter((state) => state !== "succeeded"));
  const chosen = isFiltered
    ? Prisma.sql`${rows} ${cause === undefined ? Prisma.empty : Prisma.sql`AND cause = ${cause}`}
        ${machine === undefined ? Prisma.empty : Prisma.sql`AND machine = ${machine}`}`
    : Prisma.sql`${rows} AND state IN (${others}) UNION ALL ${rows} AND state = 'succeeded' AND index >= batch.cursor`;
  const [found] = await prisma.$queryRaw<Found[]>`
    SELECT size, cursor, rowless, (
      SELECT jsonb_object_agg(state, ranges) FROM (
        SELECT state, range_agg(int4range(index, index + 1))::text AS ranges FROM (${chosen}) job GROUP BY state) states
    ) AS ranges
    FROM "Batch" batch WHERE id = ${batchId}`;
  if (!found) return [];
  const read = stretchesIn(found.ranges ?? {});
  if (!isFiltered) return joined(withGapsFilled(read, found));
  if (machine !== undefined || cause !== causeOf(found.rowless)) return read;
  const ahead = await prisma.job.findMany({
    where: { batchId, index: { gte: found.cursor } },
    select: { index: true },
  });
  return joined(withRowless(read, found, ahead));
}

const inOrder = (stretches: Stretch[]): Stretch[] => stretches.sort((one, other) => one.from - other.from);

function stretchesIn(ranges: Partial<Record<JobState, string>>): Stretch[] {
  const ofState = (state: JobState): Stretch[] =>
    Array.from(ranges[state]?.matchAll(/(\d+),(\d+)/g) ?? [], ([, from, to]) => ({
      state,
      from: Number(from),
      to: Number(to),
    }));
  return inOrder(JOB_STATES.flatMap(ofState));
}

function withGapsFilled(read: Stretch[], { size, cursor, rowless }: Found): Stretch[] {
  const gap = (from: number, to: number): Stretch[] => [
    { state: "succeeded", from, to: Math.min(to, cursor) },
    { state: rowless.state, from: Math.max(from, cursor), to },
  ];
  const all = read.flatMap((stretch, position) => [...gap(read[position - 1]?.to ?? 0, stretch.from), stretch]);
  return [...all, ...gap(read.at(-1)?.to ?? 0, size)].filter(({ from, to }) => from < to);
}

function withRowless(
  read: Stretch[],
  { size, cursor, rowless }: Found,
  rowsFromCursor: { index: number }[],
): Stretch[] {
  const indices = RangeSet.of(cursor, size);
  for (const { index } of rowsFromCursor) indices.delete(index);
  return inOrder([...read, ...indices.ranges().map((range) => ({ ...range, state: rowless.state }))]);
}

function joined(stretches: Stretch[]): Stretch[] {
  const all: Stretch[] = [];
  for (const stretch of stretches) {
    const last = all.at(-1);
    if (last?.state === stretch.state && last.to === stretch.from) last.to = stretch.to;
    else all.push(stretch);
  }
  return all;
}
