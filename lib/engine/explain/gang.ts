import { coresIn, fieldsOver, type Host, layOut, type Reservation } from "@/lib/matchmaker";
import {
  countOf,
  formatCount,
  formatSeconds,
  gangTermsOf,
  type Instant,
  invalid,
  jobIdOf,
  jobNumber,
  type JobView,
  objectionToGang,
  readGang,
  someOf,
} from "@/lib/model";
import { asHosts, hostsOf } from "../gangs/hosts";
import type { Pool } from "../pool";
import { memberMachines } from "../queries";
import { queuePositionOf } from "../queueing";
import type { Machine } from "../state";
import { coreCeilingBelow } from "./limits";
import { checkSiteIsKnown, optionsAtSites } from "./sites";

export interface Gathering {
  cores: number;
  neededCores: number;
  /** Null if jobs in its way have no walltime. */
  startsBy: Instant | null;
}

/** The limits of the rooms that take gangs, if every one of them rules this one out. */
function objectionOfRooms(pool: Pool, job: JobView, now: Instant): string | undefined {
  const gang = readGang(job.settings);
  const rooms = [...pool.rooms.values()]
    .filter(({ isRemoved }) => !isRemoved)
    .map(gangTermsOf)
    .filter(({ accepts }) => accepts);
  if (!gang || rooms.length === 0) return undefined;
  const indices = gang.kind === "nodes" ? gang.parts.map(({ index }) => index) : [job.record.index];
  for (const index of indices) {
    const memoryMiB = jobNumber(
      { ...job, settings: job.settings.plan.job(index) },
      "RequestMemory",
      pool.contextAt(now),
    );
    const objections = rooms.flatMap((terms) => objectionToGang(terms, gang, memoryMiB ?? 0) ?? []);
    if (objections.length === rooms.length) return someOf(objections, 5, "; ");
  }
  return undefined;
}

/** Refuses a job that names no known site, and a gang that every room's limits rule out and no site can take. */
export function checkHasPlace(pool: Pool, job: JobView, now: Instant): void {
  checkSiteIsKnown(pool, job, now);
  const objection = objectionOfRooms(pool, job, now);
  if (!objection) return;
  const { isBound, waits, objections } = optionsAtSites(pool, job, now);
  if (isBound || waits.length > 0) return;
  const place = job.settings.placeOf("request_ranks") ?? job.settings.placeOf("machine_count");
  throw invalid([objection, ...objections].join("; "), place);
}

const fieldsOf = (pool: Pool, job: JobView, hosts: Host[], now: Instant): ReturnType<typeof fieldsOver> =>
  fieldsOver(pool.matchmaker.shapeOf(queuePositionOf(pool, job).outline), hosts, pool.contextAt(now));

/** Why the gang would not fit on these machines even if they were empty. */
function shortfallOn(pool: Pool, job: JobView, hosts: Host[], now: Instant): string | undefined {
  const layouts = fieldsOf(pool, job, hosts, now).map((field) => {
    const { nodes, isWhole } = layOut(field, ({ capacity }) => capacity);
    return { field, isWhole, placed: nodes.reduce((sum, { ranks }) => sum + (ranks ?? 1), 0) };
  });
  if (layouts.some(({ isWhole }) => isWhole)) return undefined;
  const [best] = layouts.sort((one, other) => other.placed - one.placed);
  if (!best) return "no machine that takes parallel jobs is open to it";
  const { gang, group } = best.field;
  const perNode = gang.kind === "ranks" && gang.perNode !== "fit" ? ` at ${gang.perNode} per node` : "";
  return `it needs ${countOf(gang.count, gang.kind === "ranks" ? "rank" : "node")}${perNode} in one network group, and the largest, ${group}, has room for ${formatCount(best.placed)}`;
}

/** Only a layout tells how many cores a gang takes, when its nodes differ or take whole machines. */
function ceilingOn(pool: Pool, job: JobView, hosts: Host[], now: Instant): string | undefined {
  const smallestFirst = hosts.toSorted((one, other) => one.capacity.cpus - other.capacity.cpus);
  const cores = fieldsOf(pool, job, smallestFirst, now)
    .map((field) => layOut(field, ({ capacity }) => capacity))
    .flatMap(({ nodes, isWhole }) => (isWhole ? coresIn(nodes) : []));
  return cores.length > 0 ? coreCeilingBelow(pool, job.batch.owner, Math.min(...cores)) : undefined;
}

const allHosts = (pool: Pool, now: Instant): Host[] =>
  asHosts(pool, [...memberMachines(pool).values()], now).filter(({ terms }) => terms.accepts);

/** Why the gang could not run on these machines even if they were all awake and empty. */
export function lastingObstacleToGang(pool: Pool, job: JobView, machines: Machine[], now: Instant): string | undefined {
  const hosts = asHosts(pool, machines, now).filter(({ terms }) => terms.accepts);
  if (hosts.length === 0) return "no room with a machine that suits it takes parallel jobs";
  return objectionOfRooms(pool, job, now) ?? shortfallOn(pool, job, hosts, now) ?? ceilingOn(pool, job, hosts, now);
}

/** What is worth saying of a gang before it is queued. */
export function adviceOnGang(pool: Pool, job: JobView, now: Instant): string | undefined {
  const hosts = allHosts(pool, now);
  if (hosts.length === 0) return "No room with machines takes parallel jobs, so such jobs will wait.";
  const shortfall = shortfallOn(pool, job, hosts, now) ?? ceilingOn(pool, job, hosts, now);
  if (shortfall) return `A parallel job will wait, because ${shortfall}.`;
  const [field] = fieldsOf(pool, job, hosts, now);
  const gang = field?.gang;
  return gang?.kind === "ranks" && gang.count > 1 && gang.perNode === gang.count
    ? `All ${gang.count} ranks fit on one machine, so they will run on one, with no network between them.`
    : undefined;
}

/** For a gang whose own conditions some machines meet, and that no limit holds back. */
export function whyGangWaits(pool: Pool, job: JobView, now: Instant): { cause: string; gathering?: Gathering } {
  const reservation = pool.matchmaker.gangs.reservationOf(jobIdOf(job.record));
  if (reservation) return describeGathering(reservation, now);
  const hosts = allHosts(pool, now);
  const objection =
    hosts.length === 0
      ? "no room with machines takes parallel jobs"
      : (objectionOfRooms(pool, job, now) ?? ceilingOn(pool, job, hosts, now));
  if (objection) return { cause: `cannot run, because ${objection}.` };
  const shortfall = shortfallOn(pool, job, hostsOf(pool, now), now);
  if (shortfall) return { cause: `is waiting for more machines, because ${shortfall} now.` };
  return {
    cause:
      pool.matchmaker.gangs.reservations.size > 0
        ? "is waiting, because another parallel job is gathering cores first."
        : "is waiting, because it needs more cores than its user or group may have at the moment.",
  };
}

function describeGathering({ forecast }: Reservation, now: Instant): { cause: string; gathering: Gathering } {
  const { field, gathered, planned, startsBy } = forecast;
  const neededCores = coresIn(planned.nodes);
  const cores = Math.min(coresIn(gathered.nodes), neededCores);
  const when = gathered.isWhole
    ? "It starts as soon as their machines are awake and ready"
    : startsBy === Infinity
      ? "Its start cannot be predicted, since the jobs that it waits for have no walltime"
      : `It starts within ${formatSeconds(Math.max(startsBy - now, 0) / 1000)}`;
  return {
    cause: `has gathered ${formatCount(cores)} of its ${countOf(neededCores, "core")} in ${field.group}. ${when}.`,
    gathering: { cores, neededCores, startsBy: startsBy === Infinity ? null : startsBy },
  };
}
