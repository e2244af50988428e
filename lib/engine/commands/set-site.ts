import {
  ANYWHERE,
  CAMPUS,
  checkShape,
  countOf,
  type Instant,
  invalid,
  Refusal,
  schedulerOf,
  type SiteRecord,
  type SiteSecrets,
  type SiteSettings,
} from "@/lib/model";
import { pushPolicy } from "../machines";
import type { Pool } from "../pool";
import { isPending, retirePilot, siteNamed, withdrawUnsent } from "../sites/pilots";
import { roomOfSite } from "../sites/terms";
import type { Site } from "../state";
import { checkConstants } from "./hello";
import { checkGroups } from "./set-room";

export interface SiteChange {
  name: string;
  settings: SiteSettings;
  secrets: SiteSecrets;
  /** These two count only for a new site. */
  tagPrefix: string;
  createdBy: string;
}

/** Creates or changes a site. A change may have mended it, so what was learned of it is forgotten. */
export function onSetSite(pool: Pool, change: SiteChange, now: Instant): Site {
  const known = pool.sites.get(change.name);
  const kept = known && !known.record.isRemoved ? known.record : undefined;
  checkSite(pool, change, kept && known);

  const { tagPrefix, createdBy } = kept ?? change;
  const record: SiteRecord = { ...change, tagPrefix, createdBy, seen: null, trouble: null, isRemoved: false };
  const site = known ?? { record, room: roomOfSite(record), pilots: new Set(), outage: null };
  Object.assign(site.record, record);
  Object.assign(site, { room: roomOfSite(record), outage: null });
  pool.sites.set(record.name, site);
  pool.journal.rows.sites.add(site.record);
  withdrawUnsent(pool, site.pilots, "Its site's settings were changed", now);
  for (const pilot of record.settings.isEnabled ? [] : [...site.pilots].filter(isPending))
    retirePilot(pool, pilot, "Its site was disabled", now);
  pushPolicy(pool, site.room);
  return site;
}

/** After a test that it has passed, it need not wait out its back-off. */
export function onSiteProven(pool: Pool, { name }: { name: string }, now: Instant): void {
  const { record } = siteNamed(pool, name);
  if (!record.trouble) return;
  record.trouble = { ...record.trouble, retryAt: now };
  pool.journal.rows.sites.add(record);
}

function checkSite(pool: Pool, { name, settings }: SiteChange, known: Site | undefined): void {
  const asRunAt = name.toLowerCase();
  if ([ANYWHERE, CAMPUS].includes(asRunAt)) throw invalid(`A site cannot be called ${name}, which run_at uses.`);
  for (const [other, { record }] of pool.sites)
    if (other !== name && other.toLowerCase() === asRunAt && !record.isRemoved)
      throw new Refusal("conflict", `There is a site called ${other}, which run_at could not tell from ${name}.`);
  if (pool.rooms.get(name)?.isRemoved === false) throw new Refusal("conflict", `There is a room called ${name}.`);
  checkShape(settings);
  checkGroups(pool, settings.groups);
  checkConstants(settings.attributes, "site's");
  const obstacle = known && obstacleToChangingSite(known, settings);
  if (obstacle) throw new Refusal("conflict", obstacle);
}

export function obstacleToChangingSite({ record, pilots, outage }: Site, settings: SiteSettings): string | undefined {
  const sent = [...pilots].filter((pilot) => pilot.record.submittedAt !== null).length;
  if (sent === 0 || outage !== null || schedulerOf(record.settings) === schedulerOf(settings)) return undefined;
  return `${record.name} has ${countOf(sent, "pilot")} at its present scheduler. Disable it, and change it once they have left.`;
}
