import { type Berths, Shape } from "@/lib/matchmaker";
import {
  type GangTerms,
  gangTermsOf,
  type Instant,
  policyOptions,
  type Resources,
  type RoomRecord,
  USUAL_ENERGY,
} from "@/lib/model";
import { allRooms, roomOf } from "../machines";
import { Pool } from "../pool";
import type { Machine } from "../state";
import { roughSecondsOf, secondsRunBy } from "./run-times";

const PLACES_LIFE_MS = 30 * 60_000;

export interface Capacity {
  byRoom: Map<string, Berths>;
  /** Means over all of them. */
  speed: number;
  wattsPerCore: number;
  coresPerJob: number;
}

/** How many jobs of one shape each room could hold, and the sums of their speeds and watts. */
export interface Places {
  madeAt: Instant;
  coresPerJob: number;
  rooms: Map<RoomRecord, { count: number; speed: number; watts: number }>;
}

/** Where jobs of this shape could run, sooner or later: on the machines that are on, or asleep. */
export function capacityFor(pool: Pool, shape: Shape, now: Instant): Capacity {
  const { rooms, coresPerJob } = placesOf(pool, shape, now);
  const total = (key: "count" | "speed" | "watts"): number =>
    [...rooms.values()].reduce((all, sum) => all + sum[key], 0);
  const wattsPerCore = total("watts") / total("count") || 1;
  const byRoom = new Map<string, Berths>();
  for (const [room, { count, speed, watts }] of rooms) {
    const outlook = pool.knowledge.outlookOf(room, now);
    byRoom.set(room.name, {
      outlook,
      count: Math.floor(count + 1e-6),
      speed: speed / count,
      power: watts / count / wattsPerCore,
      occupants: [],
    });
  }
  addOccupants(pool, byRoom, coresPerJob, now);
  return { byRoom, speed: total("speed") / total("count") || 1, wattsPerCore, coresPerJob };
}

export function placesOf(pool: Pool, shape: Shape, now: Instant): Places {
  const kept = pool.knowledge.places.get(shape);
  const places = kept && Math.abs(now - kept.madeAt) < PLACES_LIFE_MS ? kept : placesFor(pool, shape, now);
  pool.knowledge.places.set(shape, places);
  return places;
}

function placesFor(pool: Pool, shape: Shape, now: Instant): Places {
  const context = pool.contextAt(now);
  const places: Places = { madeAt: now, coresPerJob: 1, rooms: new Map() };
  const terms = new Map(allRooms(pool).map((room) => [room, { ...gangTermsOf(room), ...policyOptions(room.policy) }]));
  const size = shape.outline.gang?.spec.count ?? 1;
  for (const machine of pool.machines.values()) {
    const [{ offer, record, link, speed }, room] = [machine, roomOf(pool, machine)];
    if (!offer || link.state === "offline" || record.admin !== "enabled" || record.setAside) continue;
    if (offer.keptFor?.includes(shape.outline.owner) === false || !isWelcome(shape, terms.get(room))) continue;
    const usable = {
      ...record.resources,
      cpus: Math.min(record.resources.cpus, terms.get(room)?.maxCores ?? Infinity),
    };
    const needs = shape.ownDemandOn(offer, context, usable);
    if (!needs || (room.policy.start !== undefined && shape.isAlwaysRefusedBy(offer, context))) continue;
    const [count, sum] = [timesIn(usable, needs) / size, places.rooms.get(room) ?? { count: 0, speed: 0, watts: 0 }];
    places.rooms.set(room, {
      count: sum.count + count,
      speed: sum.speed + count * speed,
      watts: sum.watts + count * wattsPerCore(machine, room),
    });
    places.coresPerJob = needs.cpus * size;
  }
  return places;
}

export const wattsPerCore = ({ record }: Machine, { energy }: RoomRecord): number =>
  Math.max(energy.busyWatts ?? USUAL_ENERGY.busyWatts, 1) / Math.max(record.resources.cpus, 1);

function isWelcome({ outline, stay, isTightlyCoupled }: Shape, terms: GangTerms | undefined): boolean {
  if (outline.gang && !terms?.accepts) return false;
  return isTightlyCoupled || stay.walltimeMs <= (terms?.serialMinutes ?? Infinity) * 60_000;
}

const timesIn = (room: Resources, needs: Resources): number =>
  Math.floor(
    Math.min(
      ...(["cpus", "memoryMiB", "gpus"] as const).map((key) => (needs[key] > 0 ? room[key] / needs[key] : Infinity)),
    ),
  );

/** A batch's jobs in one room that end in about the same time are counted together. */
function addOccupants(pool: Pool, byRoom: Map<string, Berths>, coresPerJob: number, now: Instant): void {
  const groups = new Map<Berths, Map<number, Berths["occupants"][number]>>(
    Array.from(byRoom.values(), (berths) => [berths, new Map()]),
  );
  for (const attempt of pool.attempts.values()) {
    const [
      {
        job,
        machine,
        node,
        record: { batchId },
      },
      berths,
    ] = [attempt, byRoom.get(attempt.machine.record.room)];
    if (!berths) continue;
    const ran = secondsRunBy(attempt, now);
    const left = Math.max(roughSecondsOf(job.batch.record, machine.speed) - ran, ran / 4, 1);
    const key = batchId * 100 + Math.round(3 * Math.log(left));
    const group = groups.get(berths)?.get(key) ?? { batchId, count: 0, endsAt: now + left * 1000 };
    if (group.count === 0) berths.occupants.push(group);
    groups.get(berths)?.set(key, group);
    group.count += node.resources.cpus / coresPerJob;
  }
}
