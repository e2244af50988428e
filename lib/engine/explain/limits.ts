// What an admin's limits mean for a job.
import { ClassAd, type Context, toNumber } from "@/lib/classad";
import { limitsOf } from "@/lib/matchmaker";
import { countOf, formatCount, type JobView } from "@/lib/model";
import type { Pool } from "../pool";

const coresOf = (ad: ClassAd, context: Context): number =>
  Math.max(toNumber(ad.evaluate("RequestCpus", undefined, context)), 1) *
  (toNumber(ad.evaluate("RequestRanks", undefined, context)) || 1);

/** A limit that the job would break even if nothing else ran, and the submit key that asks for too much. */
export function ceilingBelow(
  { matchmaker: { shares }, rules }: Pool,
  owner: string,
  ad: ClassAd,
  context: Context,
): { key: string; sentence: string } | undefined {
  const [cores, group] = [coresOf(ad, context), shares.groupOf(owner)];
  for (const [who, most] of [
    [owner, shares.recordOf(owner).maxCores],
    [`the group ${group?.name}`, group?.maxCores],
  ] as const) {
    if (cores > (most ?? Infinity))
      return {
        key: "request_cpus",
        sentence: `the job asks for ${countOf(cores, "core")}, and ${who} may use ${formatCount(most ?? 0)} at once`,
      };
  }
  const taken = limitsOf(ad.evaluate("ConcurrencyLimits", undefined, context));
  const limit = rules.limits.find(({ name, count }) => (taken.get(name) ?? 0) > count);
  return (
    limit && {
      key: "concurrency_limits",
      sentence: `each job takes ${taken.get(limit.name)} of ${limit.name}, and the pool has ${limit.count}`,
    }
  );
}

/** A limit that other jobs have used up. */
export function limitInTheWay(
  { matchmaker: { shares } }: Pool,
  { batch: { owner } }: JobView,
  ad: ClassAd,
  context: Context,
): string | undefined {
  const limit = shares.exhausted(limitsOf(ad.evaluate("ConcurrencyLimits", undefined, context)));
  if (limit)
    return `the limit on ${limit.name} is ${formatCount(limit.count)}, with ${formatCount(shares.inUse(limit.name))} in use`;
  const [room, cores] = [shares.roomFor(owner), coresOf(ad, context)];
  if (room.own < cores)
    return `${owner} may use ${countOf(shares.recordOf(owner).maxCores ?? 0, "core")} at once, and is using ${formatCount(shares.coresOf(owner))}`;
  const group = shares.groupOf(owner);
  return group && room.group < cores
    ? `the group ${group.name} has reached its limit of ${countOf(group.maxCores ?? 0, "core")}`
    : undefined;
}
