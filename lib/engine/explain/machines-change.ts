// What a change to some machines would do, for an admin to read before they confirm it.

import { workDone } from "@/lib/classad";
import {
  closedText,
  closureAt,
  closureDates,
  countOf,
  formatCount,
  type Instant,
  isRefusal,
  LIMITS,
  type MachineAction,
  type RoomRecord,
  someOf,
} from "@/lib/model";
import type { ChosenMachines, MachinesChange } from "../commands/change-machines";
import { answered } from "../faults/contain";
import { offerIn, roomNamed, roomOf, termsOf } from "../machines";
import { waitingKindsOf } from "../overview/stuck-work";
import type { Pool } from "../pool";
import { viewOf } from "../queueing";
import { beyondRoomLimits } from "../room-limits";
import type { Attempt, Batch, Machine } from "../state";
import { lastingObstacleTo, type Place, placesOf } from "./lasting";

const WHY_PASSED_OVER: Record<MachineAction, string> = {
  drain: "already draining or disabled",
  disable: "already disabled",
  enable: "already enabled",
  move: "already in that room",
  wake: "awake, or without a neighbour on the same subnet that could send a wake-up",
  revoke: "already revoked",
};

/** In whole sentences. */
export function consequencesOf(
  pool: Pool,
  change: MachinesChange,
  { changing, passedOver }: ChosenMachines,
  now: Instant,
): string[] {
  const { action } = change;
  const others = passedOver.length;
  const leftAlone =
    others > 0 && `${countOf(others, "machine is", "machines are")} left alone, being ${WHY_PASSED_OVER[action]}.`;
  if (changing.length === 0 || action === "enable" || action === "wake") return leftAlone ? [leftAlone] : [];
  const target = change.room === undefined ? undefined : roomNamed(pool, change.room);
  const before = placesOf(pool);
  const after = placesAfter(pool, before, new Set(changing), target);
  return [
    fateOfJobs(pool, action, changing, target, now),
    ...(target ? closuresCrossed(pool, changing, target, now) : []),
    strandedBatches(pool, before, after, now),
    emptiedRooms(before, after),
    action === "revoke" && "This cannot be undone. A revoked PC joins again only with a new enrolment token.",
    leftAlone,
  ].filter((sentence) => sentence !== false);
}

function placesAfter(pool: Pool, places: Place[], changing: Set<Machine>, target: RoomRecord | undefined): Place[] {
  const terms = target && termsOf(pool, target);
  return places.map((place) => {
    if (!changing.has(place.machine)) return place;
    return terms ? { ...place, room: target, offer: offerIn(place.machine, terms) } : { ...place, isEnabled: false };
  });
}

function fateOfJobs(
  pool: Pool,
  action: MachineAction,
  machines: Machine[],
  target: RoomRecord | undefined,
  now: Instant,
): string {
  const running = machines.flatMap(({ attempts }) => [...attempts]);
  if (running.length === 0) return `No job is running on ${machines.length === 1 ? "it" : "them"}.`;
  if (action === "drain") return `${jobsIn(running)} will be left to finish.`;
  const restart = "A job that is stopped runs again elsewhere, and loses its work since its last checkpoint.";
  if (!target) return `${jobsIn(running)} will be stopped. ${restart}`;
  const terms = termsOf(pool, target);
  const stopped = closureAt(target.timetable.closures, now)
    ? running
    : machines.flatMap((machine) => beyondRoomLimits(machine, terms).map(({ attempt }) => attempt));
  return stopped.length > 0
    ? `${jobsIn(stopped)} will be stopped, since the room ${target.name} does not allow that work. ${restart}`
    : `${jobsIn(running)} will go on, unless the policy of the room ${target.name} gives the machine back to its owner.`;
}

/** A closure belongs to its room, and does not follow a machine. */
function closuresCrossed(pool: Pool, machines: Machine[], target: RoomRecord, now: Instant): string[] {
  const left = [...new Set(machines.map((machine) => roomOf(pool, machine)))].flatMap(({ name, timeZone, timetable }) =>
    timetable.closures
      .slice(0, 1)
      .map(
        (next) => `The closure of ${name} ${closureDates(next, timeZone)} does not apply to a machine that leaves it.`,
      ),
  );
  const present = closureAt(target.timetable.closures, now);
  return present ? [...left, `The room ${target.name} is ${closedText(present, target.timeZone)}.`] : left;
}

/** A parallel job counts once, on however many of the machines it runs. */
function jobsIn(attempts: Attempt[]): string {
  const jobs = new Set(attempts.map(({ job }) => job));
  const parallel = new Set(attempts.flatMap(({ gang }) => gang ?? [])).size;
  const users = [...new Set(Array.from(jobs, ({ batch }) => batch.record.owner))].sort();
  return `${countOf(jobs.size, "running job")} of ${someOf(users, 5)}${parallel > 0 ? ` (${formatCount(parallel)} parallel)` : ""}`;
}

function strandedBatches(pool: Pool, before: Place[], after: Place[], now: Instant): string | false {
  const isStranded = (batch: Batch): boolean => {
    const running = [...batch.jobs.values()].find(({ attempt }) => attempt);
    return [...waitingKindsOf(pool, batch), ...(running ? [viewOf(running)] : [])].some(
      (job) => lastingObstacleTo(pool, job, after, now) && !lastingObstacleTo(pool, job, before, now),
    );
  };
  const stranded: string[] = [];
  const lastStep = workDone() + LIMITS.workPerUser;
  for (const batch of pool.batches.values()) {
    if (workDone() >= lastStep) break;
    try {
      if (answered(pool, () => isStranded(batch))) stranded.push(`${batch.record.id} (${batch.record.owner})`);
    } catch (error) {
      // Needs attention already tells of a batch that cannot be worked out.
      if (!isRefusal(error)) throw error;
    }
  }
  return (
    stranded.length > 0 &&
    `No machine will be left that can start some or all of the jobs of ${stranded.length === 1 ? "batch" : "batches"} ${someOf(stranded, 5)}.`
  );
}

function emptiedRooms(before: Place[], after: Place[]): string | false {
  const inUse = (places: Place[]): Set<string> =>
    new Set(places.flatMap(({ isEnabled, room }) => (isEnabled ? room.name : [])));
  const left = inUse(after);
  const emptied = [...inUse(before)].filter((room) => !left.has(room));
  return (
    emptied.length > 0 &&
    `The ${emptied.length === 1 ? "room" : "rooms"} ${someOf(emptied, 5)} will have no machine that takes jobs.`
  );
}
