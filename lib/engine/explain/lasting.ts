// What keeps a job from ever running, however long it waits, unless somebody changes the job or the pool.

import { type ClassAd, type Context, evaluate, isTrue, toNumber } from "@/lib/classad";
import { conditionsOf, type Offer, survey } from "@/lib/matchmaker";
import {
  countOf,
  gangTermsOf,
  type Instant,
  isGang,
  jobAd,
  type JobView,
  policyOptions,
  type RoomRecord,
  someOf,
} from "@/lib/model";
import { roomOf } from "../machines";
import type { Pool } from "../pool";
import { memberMachines } from "../queries";
import type { Machine } from "../state";
import { lastingObstacleToGang } from "./gang";
import { ceilingBelow } from "./limits";
import { optionsAtSites } from "./sites";

/** A machine as it is, or as it would be after a change. */
export interface Place {
  machine: Machine;
  offer: Offer;
  room: RoomRecord;
  isEnabled: boolean;
}

export interface LastingObstacle {
  /** It follows "because". */
  cause: string;
  /** For an admin. */
  remedy: string;
}

/** Of the campus's machines, or of those with these offers. */
export function placesOf(pool: Pool, offers?: Offer[]): Place[] {
  const members = memberMachines(pool);
  return (offers ?? [...members.keys()]).flatMap((offer) => {
    const machine = members.get(offer);
    return machine
      ? { machine, offer, room: roomOf(pool, machine), isEnabled: machine.record.admin === "enabled" }
      : [];
  });
}

const CHANGE_A_MACHINE = "Change what its jobs need, or add or update a machine so that it suits them.";
const RAISE_A_LIMIT = "Raise that limit on the Shares page, or have its jobs ask for less.";

export function lastingObstacleTo(
  pool: Pool,
  job: JobView,
  places: Place[],
  now: Instant,
): LastingObstacle | undefined {
  const ad = jobAd(job);
  const ceiling = ceilingBelow(pool, job.batch.owner, ad, pool.contextAt(now));
  if (ceiling) return { cause: ceiling.sentence, remedy: RAISE_A_LIMIT };
  const { isBound, waits, objections } = optionsAtSites(pool, job, now);
  if (waits.length > 0) return undefined;
  if (isBound) return { cause: objections.join("; "), remedy: "Change the site, or where its jobs may run." };
  if (places.length === 0) return { cause: "the pool has no machines", remedy: "Add one on a room's page." };
  return obstacleOnCampus(pool, job, ad, places, now);
}

function obstacleOnCampus(
  pool: Pool,
  job: JobView,
  ad: ClassAd,
  places: Place[],
  now: Instant,
): LastingObstacle | undefined {
  const { owner } = job.batch;
  const context = pool.contextAt(now);
  const conditions = conditionsOf(ad, owner, context).filter(({ isPassing }) => !isPassing);
  const suits = ({ offer }: Place): boolean => conditions.every(({ holdsOn }) => holdsOn(offer));
  const isParallel = isGang(job.settings);
  // Nearly every job can run, and mostly on the first machine that is tried.
  if (!isParallel && places.some((place) => place.isEnabled && suits(place) && !barOn(place, ad, context)))
    return undefined;

  const suiting = places.filter(suits);
  if (suiting.length === 0) {
    const offers = places.map(({ offer }) => offer);
    const { obstacle } = survey(ad, owner, offers, context);
    return obstacle && { cause: obstacle.sentence.replace(/\.$/, ""), remedy: CHANGE_A_MACHINE };
  }
  const bar = isParallel ? undefined : barOfRooms(suiting, ad, context);
  if (bar) return { cause: bar, remedy: "Change a room's policy, or what its jobs need." };
  const enabled = suiting.filter(({ isEnabled }) => isEnabled);
  if (!isParallel || enabled.length === 0)
    return { cause: "every machine that could run it is disabled or draining", remedy: "Enable one of them." };
  const hosts = enabled.filter(({ room }) => gangTermsOf(room).accepts).map(({ machine }) => machine);
  const cause = lastingObstacleToGang(pool, job, hosts, now);
  return cause ? { cause, remedy: "Change the rooms' terms for parallel jobs, or the size of its jobs." } : undefined;
}

/** If the policies of all these machines' rooms rule the job out, at any hour and with nothing else running. */
export function barOfRooms(places: Place[], ad: ClassAd, context: Context): string | undefined {
  const bars = new Set<string>();
  for (const place of places) {
    const bar = barOn(place, ad, context);
    if (!bar) return undefined;
    bars.add(bar);
  }
  return bars.size > 0 ? someOf([...bars], 3, "; ") : undefined;
}

function barOn({ offer, room: { name, policy } }: Place, ad: ClassAd, context: Context): string | undefined {
  const { maxCores } = policyOptions(policy);
  const cores = toNumber(ad.evaluate("RequestCpus", offer.ad, context));
  if (policy.start === undefined && maxCores !== null && cores > maxCores)
    return `the room ${name} gives jobs only ${countOf(maxCores, "core")} of a machine, and the job asks for ${cores}`;
  const isAdmitted = offer.lastingTerms().every((term) => isTrue(evaluate(term, offer.ad, ad, context)));
  return isAdmitted ? undefined : `the START expression of the room ${name} rules it out`;
}
