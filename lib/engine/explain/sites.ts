// What each site means for a job that waits.

import { leastTimeLeftMs, mayRunAt, survey, workersFor } from "@/lib/matchmaker";
import {
  CAMPUS,
  countOf,
  formatBytes,
  formatCount,
  formatSeconds,
  gangTermsOf,
  type Instant,
  invalid,
  jobAd,
  jobValue,
  type JobView,
  namesOfSite,
  objectionToGang,
  runAtIn,
  someOf,
} from "@/lib/model";
import type { Pool } from "../pool";
import { queuePositionOf } from "../queueing";
import { queuedSince } from "../sites/demand";
import { coresOf, roomAt } from "../sites/drafts";
import { Fitter, type Work } from "../sites/fit";
import { largestPlan, type PilotPlan, usableSeconds } from "../sites/hypothetical-machines";
import { isPending, isWanted } from "../sites/pilots";
import type { Site } from "../state";

export interface SiteOptions {
  /** It has named a site, so the campus is not for it. */
  isBound: boolean;
  /** For each site that can run it, what it waits for there. */
  waits: string[];
  /** For each of the others, why not. */
  objections: string[];
}

const sitesOf = (pool: Pool): Site[] => [...pool.sites.values()].filter(({ record }) => !record.isRemoved);

function unknownSite(pool: Pool, runAt: string | undefined): string | undefined {
  const sites = sitesOf(pool).map(({ record }) => record);
  if (mayRunAt({ runAt }, undefined) || sites.some((site) => mayRunAt({ runAt }, namesOfSite(site)))) return undefined;
  const known = sites.length > 0 ? `the sites are ${someOf(sites.map(({ name }) => name))}` : "the pool has none";
  return `no site is known as ${runAt}; ${known}`;
}

export function checkSiteIsKnown(pool: Pool, job: JobView, now: Instant): void {
  const objection = unknownSite(pool, runAtIn(jobValue(job, "RunAt", pool.contextAt(now))));
  if (objection) throw invalid(objection, job.settings.placeOf("run_at") ?? job.settings.placeOf("grid_resource"));
}

export function optionsAtSites(pool: Pool, job: JobView, now: Instant): SiteOptions {
  const shape = pool.matchmaker.shapeOf(queuePositionOf(pool, job).outline);
  const prospects: SiteOptions = { isBound: !mayRunAt(shape, undefined), waits: [], objections: [] };
  const fitter = new Fitter(pool, now);
  const unknown = unknownSite(pool, shape.runAt);
  if (unknown) prospects.objections.push(unknown);
  if (shape.runAt === CAMPUS && sitesOf(pool).length > 0) prospects.objections.push("it is kept on campus");
  for (const site of sitesOf(pool).filter(({ record }) => mayRunAt(shape, namesOfSite(record)))) {
    const work = { batch: job.batch, shape };
    const plan = smallestPlan(fitter, site, work);
    const objection = plan ? limitBelow(site, plan) : objectionOf(pool, fitter, site, job, work);
    if (objection === undefined) prospects.waits.push(waitAt(pool, fitter, site, job, work));
    else prospects.objections.push(`the site ${site.record.name} ${objection}`);
  }
  return prospects;
}

function smallestPlan(fitter: Fitter, site: Site, work: Work): PilotPlan | undefined {
  if (!site.record.settings.isEnabled) return undefined;
  if (work.shape.outline.gang) return fitter.planForGang(site, work);
  const largest = largestPlan(site, work.batch.owner, false);
  const used = fitter.layoutOn(site, largest, work)?.map(({ needs }) => needs);
  return used && fitter.sized(site, largest, used, Infinity, [work]);
}

function limitBelow({ record: { settings } }: Site, { shape }: PilotPlan): string | undefined {
  const cores = coresOf(shape);
  return cores > (settings.maxCores ?? Infinity)
    ? `may be asked for ${countOf(settings.maxCores ?? 0, "core")} in all, and it needs ${formatCount(cores)} there`
    : undefined;
}

const size = (mebibytes: number): string => formatBytes(mebibytes * 1024 ** 2);

function objectionOf(pool: Pool, fitter: Fitter, site: Site, job: JobView, work: Work): string {
  const { settings } = site.record;
  const { shape } = work;
  const context = pool.contextAt(fitter.now);
  if (!settings.isEnabled) return "is disabled";
  const plan = largestPlan(site, job.batch.owner, shape.isParallel);
  const offer = fitter.offerOf(site, plan);
  const { pilotLimits } = offer;
  const asked = shape.askedOf(offer, context);
  const gang = shape.outline.gang?.spec;
  const { obstacle } = survey(jobAd(job), job.batch.owner, [offer], context);
  if (obstacle?.condition === "access") return "is kept for other users";
  if (obstacle?.condition === "isolation") return `cannot isolate jobs, so it runs only those of ${offer.onlyOwner}`;
  const ofGang = gang && objectionToGang(gangTermsOf(site.room), gang, asked?.memoryMiB ?? 0, "it");
  if (ofGang) return `does not take it: ${ofGang}`;
  if (obstacle) return `is ruled out by ${obstacle.condition}${obstacle.cause ? `: ${obstacle.cause}` : ""}`;
  if (asked && pilotLimits && asked.memoryMiB > workersFor(pilotLimits, asked.cpus) * pilotLimits.workerMemoryMiB)
    return `allows ${size(pilotLimits.workerMemoryMiB)} for each ${pilotLimits.coresPerWorker > 1 ? "worker" : "core"}, and the job asks for ${size(asked.memoryMiB)} on ${countOf(asked.cpus, "core")}`;
  const neededSeconds = Math.max(leastTimeLeftMs(shape), fitter.likelyMs(site, plan, work)) / 1000;
  const mostSeconds = usableSeconds(settings.walltimeMinutes);
  if (neededSeconds > mostSeconds)
    return `gives a job at most ${formatSeconds(mostSeconds)}, and this one ${shape.timeLimits.walltimeMs < Infinity ? "asks for" : "is likely to need"} ${formatSeconds(neededSeconds)}`;
  return `has nodes of ${countOf(settings.coresPerNode, "core")} and ${size(plan.shape.nodeMemoryMiB)}, on which it cannot be laid out`;
}

/** A site's own messages are for admins, since they may name its accounts and hosts. */
function waitAt(pool: Pool, fitter: Fitter, site: Site, job: JobView, work: Work): string {
  const { name, settings, trouble } = site.record;
  const { now } = fitter;
  const suiting = [...site.pilots].filter((pilot) => isWanted(pilot) && fitter.layoutOn(site, pilot.record, work));
  const pending = suiting.filter(isPending);
  const batch = pool.batches.get(job.batch.id);
  if (site.outage !== null) return `the site ${name} cannot be reached at the moment`;
  if (pending.length > 0) {
    const reason = pending[0]?.record.note;
    return `${countOf(pending.length, "pilot is", "pilots are")} in the queue at ${name}${reason ? ` (${reason})` : ""}`;
  }
  if (suiting.some(({ record }) => record.tokenHash !== null)) return `a pilot's nodes are starting at ${name}`;
  if (trouble && now < trouble.retryAt)
    return `a pilot has failed at ${name}, and the next is sent in ${formatSeconds((trouble.retryAt - now) / 1000)}`;
  const leftMs = (batch ? queuedSince(batch, job.record.index) : now) + settings.waitMinutes * 60_000 - now;
  if (leftMs > 0) return `a pilot is sent to ${name} if it is still waiting in ${formatSeconds(leftMs / 1000)}`;
  const room = roomAt(site, now);
  const shape = smallestPlan(fitter, site, work)?.shape;
  if (room.pilots < 1 || (shape && room.cores < coresOf(shape)))
    return `the site ${name} has all the pilots that it may have now`;
  return suiting.length > 0 ? `the pilots at ${name} are busy` : `a pilot is about to be sent to ${name}`;
}
