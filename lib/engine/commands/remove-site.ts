import { countOf, type Instant, Refusal } from "@/lib/model";
import type { Pool } from "../pool";
import { forgetPilot, retirePilot, siteNamed } from "../sites/pilots";
import type { Site } from "../state";

export function obstacleToRemovingSite({ record: { name }, pilots, outage }: Site): string | undefined {
  const sent = [...pilots].filter(({ record }) => record.submittedAt !== null).length;
  if (sent === 0 || outage !== null) return undefined;
  return `${name} still has ${countOf(sent, "pilot")}. Disable it, and remove it once they have left.`;
}

/** Pilots at a site that cannot be reached are given up. With no token and no credential, they leave by themselves. */
export function onRemoveSite(pool: Pool, { name }: { name: string }, now: Instant): void {
  const site = siteNamed(pool, name);
  const obstacle = obstacleToRemovingSite(site);
  if (obstacle) throw new Refusal("conflict", obstacle);
  for (const pilot of [...site.pilots]) {
    retirePilot(pool, pilot, "Its site was removed", now);
    forgetPilot(pool, pilot);
  }
  pool.journal.rows.sites.add(Object.assign(site.record, { isRemoved: true, secrets: {}, trouble: null }));
  site.outage = null;
}
