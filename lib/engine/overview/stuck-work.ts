// Work that can never run, and rooms in which none can.

import { evaluate, workDone } from "@/lib/classad";
import {
  type Instant,
  isRefusal,
  type JobView,
  LIMITS,
  policyOptions,
  type RoomRecord,
  rowlessRecord,
  someOf,
  usersOf,
} from "@/lib/model";
import { lastingObstacleTo, type Place, placesOf } from "../explain/lasting";
import { answered } from "../faults/contain";
import { termsOf } from "../machines";
import type { Pool } from "../pool";
import { tellingJob } from "../queueing";
import { revisionAt } from "../revisions/lookup";
import type { Batch } from "../state";
import type { Concern } from "./attention";

const MOST_KINDS = 10;
const MOST_BATCHES = 20;

/** A waiting job of each kind that the batch has. The extremes of a sweep are usually at its two ends. */
export function waitingKindsOf(pool: Pool, batch: Batch): JobView[] {
  const { record, jobs } = batch;
  const subqueues = pool.matchmaker.queue.subqueuesOf(record.id);
  const sample = new Set([...subqueues.slice(0, MOST_KINDS / 2), ...subqueues.slice(-MOST_KINDS / 2)]);
  // Jobs that are deferred are in no subqueue.
  if (sample.size === 0) return record.counts.queued > 0 ? [tellingJob(batch) ?? []].flat() : [];
  return [...sample].map(({ indices: { first = 0 } }) => ({
    batch: record,
    settings: revisionAt(batch, first).plan.job(first),
    record: jobs.get(first)?.record ?? rowlessRecord(record, first),
  }));
}

/** Batches with nothing running are looked at first, in case the budget for this question runs out. */
export function unrunnableBatches(pool: Pool, now: Instant): Concern[] {
  const waiting = [...pool.batches.values()]
    .filter(({ record }) => record.counts.queued > 0)
    .sort((one, other) => Math.sign(one.record.counts.active) - Math.sign(other.record.counts.active));
  const places = placesOf(pool);
  const concerns: Concern[] = [];
  const lastStep = workDone() + LIMITS.workPerUser;
  for (const batch of waiting) {
    if (workDone() >= lastStep || concerns.length >= MOST_BATCHES) break;
    const trouble = troubleOf(pool, batch, places, now);
    const { id, owner } = batch.record;
    if (trouble)
      concerns.push({
        cause: `Batch ${id} of ${owner} ${trouble.cause}`,
        action: trouble.action,
        machines: [],
        batch: id,
      });
  }
  return concerns;
}

function troubleOf(
  pool: Pool,
  batch: Batch,
  places: Place[],
  now: Instant,
): Pick<Concern, "cause" | "action"> | undefined {
  try {
    const obstacles = answered(pool, () =>
      waitingKindsOf(pool, batch).map((job) => lastingObstacleTo(pool, job, places, now)),
    );
    const first = obstacles.find(Boolean);
    const isWhole = obstacles.every(Boolean) && batch.record.counts.active === 0;
    return (
      first && { cause: `${isWhole ? "" : "has jobs that "}cannot run, because ${first.cause}`, action: first.remedy }
    );
  } catch (error) {
    if (!isRefusal(error)) throw error;
    return { cause: `is waiting. ${error.message.replace(/\.$/, "")}`, action: "Make its expressions simpler." };
  }
}

/** `hasAccount` is false for a name that has no account, or a disabled one. */
export function unusableRooms(pool: Pool, hasAccount: (user: string) => boolean, now: Instant): Concern[] {
  const byRoom = new Map<RoomRecord, Place[]>();
  for (const place of placesOf(pool)) {
    if (!byRoom.has(place.room)) byRoom.set(place.room, []);
    byRoom.get(place.room)?.push(place);
  }
  for (const { room, record } of pool.sites.values())
    if (record.settings.isEnabled && !record.isRemoved) byRoom.set(room, []);
  const context = pool.contextAt(now);
  const admitsNobody = ({ offer }: Place): boolean =>
    offer.lastingTerms().some((term) => evaluate(term, offer.ad, undefined, context) === false);
  return [...byRoom].flatMap(([room, places]) => {
    const isBarred = room.policy.start !== undefined && places.length > 0 && places.every(admitsNobody);
    const why = isBarred ? "its START expression is false for every job" : whyKeptForNobody(pool, room, hasAccount);
    if (!why) return [];
    return {
      cause: `Nobody may use the ${places.length > 0 ? "room" : "site"} ${room.name}, because ${why}`,
      action: isBarred
        ? "Change the expression on the room's page."
        : "On its page, change who may use it. Or give those people accounts and groups on the Users page.",
      machines: [],
      batch: null,
    };
  });
}

function whyKeptForNobody(pool: Pool, room: RoomRecord, hasAccount: (user: string) => boolean): string | undefined {
  const users = usersOf(room.policy, termsOf(pool, room).members);
  if (!users || users.some(hasAccount)) return undefined;
  const { groups } = policyOptions(room.policy);
  if (users.length > 0)
    return `it is kept for ${someOf(users, 5)}, ${users.length === 1 ? "whose account is" : "whose accounts are"} missing or disabled`;
  return `it is kept for ${someOf(groups, 5)}, and ${groups.length === 1 ? "that group has" : "those groups have"} no members`;
}
