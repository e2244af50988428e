// Matching done the slow and obvious way, with whole ads and no indexes, to hold the matchmaker to.

import { type ClassAd, type Context, symmetricMatch } from "@/lib/classad";
import { type Attempt, type Batch, type Machine, type Pool, revisionAt, takesWork } from "@/lib/engine";
import { limitsOf, type LimitUse, needsFrom, type Placement, rankFrom } from "@/lib/matchmaker";
import {
  fits,
  gapNeededAfter,
  isGang,
  jobAd,
  missingCapabilities,
  needsIn,
  REQUEST_NAMES,
  type Resources,
  rowlessRecord,
  type SoftwareBuild,
  type Template,
} from "@/lib/model";
import { assertThat } from "./assert-that";
import { platformOf } from "./order-oracle";

interface Waiting {
  batch: Batch;
  index: number;
  ad: ClassAd;
}

function queuedJobs(pool: Pool): Waiting[] {
  return [...pool.batches.values()].flatMap((batch) =>
    Array.from({ length: batch.record.size }, (_, index) => index).flatMap((index) => {
      const record = batch.rowless.has(index) ? rowlessRecord(batch.record, index) : batch.jobs.get(index)?.record;
      // One that keeps losing its work may wait for a safer machine, and is left to the tests of that.
      if (record?.status.state !== "queued" || gapNeededAfter(record.losses)) return [];
      const settings = revisionAt(batch, index).plan.job(index);
      if (isGang(settings)) return [];
      return { batch, index, ad: jobAd({ batch: batch.record, settings, record }) };
    }),
  );
}

const templateOf = ({ batch, index }: Waiting): Template => revisionAt(batch, index).plan.template;

const buildFor = (pool: Pool, job: Waiting, machine: Machine): SoftwareBuild | undefined =>
  pool.software
    .get(templateOf(job).software ?? "")
    ?.builds.find(({ platform }) => platform === platformOf(machine.record));

function needsOn(pool: Pool, job: Waiting, machine: Machine, context: Context): Resources | undefined {
  const { software, builds } = templateOf(job);
  if (builds && builds.platform !== platformOf(machine.record)) return undefined;
  if (software && buildFor(pool, job, machine)?.state !== "ready") return undefined;
  return needsApartFromSoftware(pool, job, machine, context);
}

function needsApartFromSoftware(
  pool: Pool,
  { batch, ad }: Waiting,
  machine: Machine,
  context: Context,
): Resources | undefined {
  const { record, offer, free } = machine;
  if (!offer || !takesWork(machine) || (record.isolation === "none" && record.enrolledBy !== batch.record.owner))
    return undefined;
  if (batch.record.memo.avoided?.some((each) => each.machine === record.name)) return undefined;
  if (missingCapabilities(needsIn(ad.evaluate("GleanerNeeds", undefined, context)), record.capabilities).length > 0)
    return undefined;
  const needs = needsFrom(REQUEST_NAMES.map((name) => ad.evaluate(name, offer.ad, context)));
  const isMatch = needs && fits(needs, free) && symmetricMatch(ad, offer.ad, context);
  return isMatch &&
    isWithinLimits(pool, batch.record.owner, needs.cpus, limitsOf(ad.evaluate("ConcurrencyLimits", undefined, context)))
    ? needs
    : undefined;
}

/** Counted afresh from the live attempts. */
function isWithinLimits(pool: Pool, owner: string, cpus: number, limits: LimitUse): boolean {
  const { shares } = pool.matchmaker;
  const sum = (amountOf: (attempt: Attempt) => number): number =>
    [...pool.attempts.values()].reduce((total, attempt) => total + amountOf(attempt), 0);
  const coresOf = (counts: (user: string) => boolean): number =>
    sum(({ job, node }) => (counts(job.batch.record.owner) ? node.resources.cpus : 0));
  return (
    coresOf((user) => user === owner) + cpus <= (shares.recordOf(owner).maxCores ?? Infinity) &&
    coresOf((user) => shares.groupOf(user) === shares.groupOf(owner)) + cpus <=
      (shares.groupOf(owner)?.maxCores ?? Infinity) &&
    pool.rules.limits.every(
      ({ name, count }) =>
        !limits.has(name) || sum((attempt) => attempt.limits.get(name) ?? 0) + (limits.get(name) ?? 0) <= count,
    )
  );
}

/** What may start on a reserved machine is checked with the gangs. */
const suiting = (pool: Pool, job: Waiting, context: Context): Machine[] =>
  [...pool.machines.values()].filter((machine) => !machine.offer?.reservation && needsOn(pool, job, machine, context));

/** The job suits the machine, no other machine ranks higher, and no job that could run has an earlier turn. */
export function checkPlacement(
  pool: Pool,
  { batchId, index, offer, needs, backfillFor }: Placement,
  context: Context,
): void {
  if (gapNeededAfter(pool.batches.get(batchId)?.jobs.get(index)?.record.losses ?? null)) return;
  const queued = queuedJobs(pool);
  const job = queued.find((each) => each.batch.record.id === batchId && each.index === index);
  const machine = pool.machines.get(offer.name);
  const what = `${batchId}.${index} on ${offer.name}`;
  assertThat(job !== undefined && machine !== undefined, `${what} is not a queued job on a machine`);
  assertThat(JSON.stringify(needsOn(pool, job, machine, context)) === JSON.stringify(needs), `${what} is not a match`);
  assertThat(backfillFor === (offer.reservation?.gangId ?? null), `${what} is on reserved cores, but not as backfill`);
  const rankOn = ({ offer: other }: Machine): number => rankFrom(job.ad.evaluate("Rank", other?.ad, context));
  assertThat(
    suiting(pool, job, context).every((other) => rankOn(other) <= rankOn(machine)),
    `${what} is not its best machine`,
  );
  const earlier = queued.find(
    (other) => goesBefore(pool, other, job, context) && suiting(pool, other, context).length > 0,
  );
  assertThat(!earlier, `${what} jumped ahead of ${earlier?.batch.record.id}.${earlier?.index}`);
}

function goesBefore({ matchmaker }: Pool, one: Waiting, other: Waiting, context: Context): boolean {
  const a = one.batch.record;
  const b = other.batch.record;
  if (a.owner !== b.owner) return matchmaker.shares.compare(a.owner, b.owner, context.nowSeconds * 1000) < 0;
  const lead =
    Number(one.ad.evaluate("JobPrio", undefined, context)) - Number(other.ad.evaluate("JobPrio", undefined, context));
  return lead === 0 ? a.id < b.id : lead > 0;
}

export function checkNothingCanStart(pool: Pool, context: Context): void {
  const idle = queuedJobs(pool).find((job) => suiting(pool, job, context).length > 0);
  assertThat(!idle, `${idle?.batch.record.id}.${idle?.index} could run, but was left waiting`);
}

/** At rest, a job that lacks only its software has a build under way, or has been held because that failed. */
export function checkNoJobLacksABuild(pool: Pool, context: Context): void {
  for (const job of queuedJobs(pool)) {
    const software = pool.software.get(templateOf(job).software ?? "");
    if (!software) continue;
    const mayBuild = ({ record }: Machine): boolean =>
      record.isolation !== "none" || record.enrolledBy === software.owner;
    const states = [...pool.machines.values()]
      .filter((machine) => mayBuild(machine) && needsApartFromSoftware(pool, job, machine, context))
      .map((machine) => buildFor(pool, job, machine)?.state ?? "absent");
    assertThat(
      states.length === 0 || states.includes("building") || states.includes("ready"),
      `${job.batch.record.id}.${job.index} waits for software whose builds are ${states.join(", ")}`,
    );
  }
}
