import { survey } from "@/lib/matchmaker";
import {
  awaitsImages,
  countOf,
  formatCount,
  type Instant,
  isGang,
  jobAd,
  jobIdOf,
  type JobView,
  someOf,
} from "@/lib/model";
import { isFrozen } from "../attempts";
import { whyDeferred } from "../deferral";
import { describeFreeze } from "../freezing/outlook";
import { isTrouble } from "../jobs";
import { isWaitingInLine } from "../lines/membership";
import { Pool } from "../pool";
import { memberMachines } from "../queries";
import { queuePositionOf } from "../queueing";
import { whyAwaitingRestore } from "../snapshots/waiting";
import type { Attempt } from "../state";
import { closedRoomsOf } from "./closures";
import { type Gathering, whyGangWaits } from "./gang";
import { heldBackFrom } from "./gaps";
import { barOfRooms, placesOf } from "./lasting";
import { ceilingBelow, limitInTheWay } from "./limits";
import { optionsAtSites } from "./sites";
import { type Situation, situationOf, SITUATIONS } from "./situation";
import { whyAwaitingSoftware } from "./software";

export interface Explanation {
  /** One plain sentence. */
  summary: string;
  details: string[];
  gathering?: Gathering;
}

/** Says what a job is waiting for, or what became of it. */
export function explainJob(pool: Pool, job: JobView, now: Instant): Explanation {
  const explanation = explainState(pool, job, now);
  const { losing } = job.batch.memo;
  return losing?.index === job.record.index
    ? { ...explanation, details: [losing.advice, ...explanation.details] }
    : explanation;
}

function explainState(pool: Pool, job: JobView, now: Instant): Explanation {
  const { status, machine } = job.record;
  const id = jobIdOf(job.record);
  const plainly = (summary: string, ...details: string[]): Explanation => ({
    summary: `Job ${id} ${summary.replace(/\.?$/, ".")}`,
    details,
  });
  switch (status.state) {
    case "queued": {
      const { cause, ...rest } = whyWaiting(pool, job, now);
      return { summary: `Job ${id} ${cause}`, ...rest };
    }
    case "held":
      return plainly(
        `is held: ${status.reason}`,
        `It will not run until you release it with: gleaner release ${id}`,
        ...(isTrouble(status)
          ? [
              `If something needs correcting, correct it, and run this instead: gleaner rerun ${job.batch.part?.workflowId ?? job.batch.id}`,
            ]
          : []),
      );
    case "blocked":
      return plainly("is waiting for other jobs");
    case "active": {
      const attempt = attemptOf(pool, job);
      if (attempt && isFrozen(attempt)) return plainly(...describeFreeze(pool, attempt, now));
      if (attempt && isWaitingInLine(attempt) && attempt.record.startedAt === null)
        return plainly(`has been sent ahead to ${machine}, and starts when the short jobs before it there have ended`);
      return plainly(`is running on ${attempt ? machinesOf(attempt) : machine}`);
    }
    case "succeeded":
      return plainly(`has succeeded, on ${machine}`);
    case "failed":
      return plainly(`has failed: ${status.reason}`, `To try again: gleaner rerun ${job.batch.part?.workflowId ?? id}`);
    case "cancelled":
      return plainly(`was cancelled: ${status.reason}`);
  }
}

const attemptOf = (pool: Pool, { record }: JobView): Attempt | undefined =>
  pool.batches.get(record.batchId)?.jobs.get(record.index)?.attempt;

const machinesOf = ({ record }: Attempt): string => someOf([...new Set(record.nodes.map(({ machine }) => machine))], 5);

type Wait = Omit<Explanation, "summary"> & { cause: string };

/** The campus has the headline, unless only a site can run the job. */
function whyWaiting(pool: Pool, job: JobView, now: Instant): Wait {
  const deferral = whyDeferred(job, now);
  if (deferral) return { cause: deferral, details: [] };
  if (awaitsImages(job.batch, job.settings.plan))
    return { cause: "is waiting for the portal to pull its image.", details: [] };
  const build = whyAwaitingSoftware(pool, job, (view) => explainJob(pool, view, now).summary, now);
  if (build) return build;
  const restore = whyAwaitingRestore(pool, job, now);
  if (restore) return restore;
  const { isBound, waits, objections } = optionsAtSites(pool, job, now);
  const sentence = (text: string): string =>
    `${text.charAt(0).toUpperCase()}${text.slice(1).replace(/([^?])$/, "$1.")}`;
  const onCampus = isBound ? undefined : whyWaitingOnCampus(pool, job, now);
  const isHopeless = !onCampus || /^cannot run|has no machines/.test(onCampus.cause);
  if (onCampus && (!isHopeless || waits.length === 0))
    return { ...onCampus, details: [...onCampus.details, ...[...waits, ...objections].map(sentence)] };
  if (waits.length === 0) return { cause: `cannot run, because ${objections.join("; ")}.`, details: [] };
  const ad = jobAd(job);
  const context = pool.contextAt(now);
  const ceiling = ceilingBelow(pool, job.batch.owner, ad, context);
  const limit = ceiling?.sentence ?? limitInTheWay(pool, job, ad, context);
  return {
    cause: limit
      ? `${ceiling ? "cannot run" : "is waiting"}, because ${limit}.`
      : `is waiting for a site: ${waits.join("; ")}.`,
    details: [...(onCampus && !ceiling ? [`On campus it ${onCampus.cause}`] : []), ...objections.map(sentence)],
  };
}

function whyWaitingOnCampus(pool: Pool, job: JobView, now: Instant): Wait {
  const ad = jobAd(job);
  const members = memberMachines(pool);
  const context = pool.contextAt(now);
  if (members.size === 0)
    return {
      cause: "is waiting, because the pool has no machines.",
      details: ["An admin adds one with: gleaner enrol"],
    };
  const { conditions, suiting, obstacle } = survey(ad, job.batch.owner, [...members.keys()], context);
  const details = conditions.map(
    ({ text, machines }) =>
      `This condition is met by ${formatCount(machines)} of ${countOf(members.size, "machine")}: ${text}`,
  );
  if (obstacle)
    return { cause: `${obstacle.isPassing ? "is waiting" : "cannot run"}, because ${obstacle.sentence}`, details };

  const ceiling = ceilingBelow(pool, job.batch.owner, ad, context);
  if (ceiling) return { cause: `cannot run, because ${ceiling.sentence}.`, details };
  const bar = isGang(job.settings) ? undefined : barOfRooms(placesOf(pool, suiting), ad, context);
  if (bar) return { cause: `cannot run, because ${bar}.`, details };
  const shape = pool.matchmaker.shapeOf(queuePositionOf(pool, job).outline);
  const machines = suiting.flatMap((offer) => members.get(offer) ?? []);
  const unused = machines.filter((machine) => ["free", "asleep"].includes(situationOf(machine, ad, context)));
  const held = heldBackFrom(pool, job, unused, now);
  const poorGaps = new Set(held?.machines);
  const situations = suiting.flatMap((offer) => {
    const machine = members.get(offer);
    if (job.batch.memo.avoided?.some((each) => each.machine === offer.name)) return ["avoided" as const];
    if (machine && poorGaps.has(machine)) return ["poorGap" as const];
    const situation = machine && situationOf(machine, ad, context);
    return situation === "free" && offer.reservation && !shape.outline.gang && !shape.needsOn(offer, context)
      ? "reserved"
      : (situation ?? []);
  });
  const tally = (Object.keys(SITUATIONS) as Situation[])
    .map((name) => ({ name, count: situations.filter((each) => each === name).length }))
    .filter(({ count }) => count > 0);
  const listed = tally.map(({ name, count }) => `${formatCount(count)} ${SITUATIONS[name][count === 1 ? 0 : 1]}`);
  const state = `of the ${countOf(suiting.length, "machine that suits", "machines that suit")} it, ${new Intl.ListFormat("en-GB").format(listed)}`;
  const closed = closedRoomsOf(pool, machines, now);
  if (closed.length > 0 && situations.every((each) => each === "closed"))
    return { cause: `is waiting, because ${someOf(closed, 3, "; ")}.`, details };
  details.push(...closed.map((text) => `The room ${text}.`));
  const withState = [...details, `O${state.slice(1)}.`];

  const limit = limitInTheWay(pool, job, ad, context);
  if (limit) return { cause: `is waiting, because ${limit}.`, details: withState };
  if (isGang(job.settings)) return { ...whyGangWaits(pool, job, now), details: withState };
  if (situations.includes("free")) return { cause: "is about to start.", details: withState };
  if (held)
    return {
      cause: `is waiting for a better gap. ${held.detail}`,
      details: [...withState, "To start it on any free machine all the same, give it +StartAnywhere = true."],
    };
  const turn = situations.includes("busy") ? turnOf(pool, job, now) : "";
  return { cause: `is waiting: ${state}${turn}.`, details };
}

/** Other users are counted and not named. */
function turnOf({ matchmaker: { shares, queue } }: Pool, job: JobView, now: Instant): string {
  const { owner, id } = job.batch;
  const users = [...queue.byOwner.keys()].filter(
    (other) => other !== owner && shares.compare(other, owner, now) < 0,
  ).length;
  if (users > 0) return `, and by fair share ${countOf(users, "other user comes", "other users come")} first`;
  let ahead = 0;
  for (const { batchId, indices } of queue.byOwner.get(owner) ?? []) {
    const isOwn = batchId === id && indices.has(job.record.index);
    ahead += isOwn
      ? indices.ranges().reduce((sum, { from, to }) => sum + Math.max(Math.min(to, job.record.index) - from, 0), 0)
      : indices.size;
    if (isOwn) break;
  }
  return ahead > 0
    ? `, and ${countOf(ahead, "job")} of ${owner}'s ${ahead === 1 ? "comes" : "come"} first`
    : "; it is next in line";
}
