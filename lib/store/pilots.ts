import type { Instant, PilotRecord } from "@/lib/model";
import type { PrismaClient } from "./generated/client";
import { readPilot } from "./rows";

/** The newest first. */
export async function pilotsOf(
  prisma: PrismaClient,
  site: string,
  before: number | undefined,
  limit: number,
): Promise<PilotRecord[]> {
  const rows = await prisma.pilot.findMany({
    where: { site, id: { lt: before } },
    orderBy: { id: "desc" },
    take: limit,
  });
  return rows.map(readPilot);
}

export async function findPilot(
  prisma: PrismaClient,
  id: number,
): Promise<{ record: PilotRecord; script: string | null } | undefined> {
  const row = await prisma.pilot.findUnique({ where: { id }, include: { script: true } });
  if (!row) return undefined;
  const { script, ...pilot } = row;
  return { record: readPilot(pilot), script: script?.text ?? null };
}

export interface SiteFigures {
  site: string;
  started: number;
  failed: number;
  jobs: number;
  medianQueueSeconds: number | null;
  /** Both of the pilots that have left, since the work of the others is not all in. */
  grantedCoreSeconds: number;
  usefulCoreSeconds: number;
}

/** Of the pilots that have been there since then. */
export function siteFigures(prisma: PrismaClient, since: Instant): Promise<SiteFigures[]> {
  return prisma.$queryRaw<SiteFigures[]>`
    SELECT site, count("startedAt")::int AS started, (count(*) FILTER (WHERE "hasFailed"))::int AS failed,
      sum(jobs)::int AS jobs,
      percentile_cont(0.5) WITHIN GROUP (ORDER BY extract(epoch FROM "startedAt" - "submittedAt")::float8)
        AS "medianQueueSeconds",
      coalesce(sum(extract(epoch FROM "endedAt" - "startedAt") * (shape->>'nodes')::int * (shape->>'coresPerNode')::int),
        0)::float8 AS "grantedCoreSeconds",
      coalesce(sum("usefulCoreSeconds") FILTER (WHERE "endedAt" IS NOT NULL), 0)::float8 AS "usefulCoreSeconds"
    FROM "Pilot" WHERE "endedAt" IS NULL OR "endedAt" >= ${new Date(since)} GROUP BY site`;
}
