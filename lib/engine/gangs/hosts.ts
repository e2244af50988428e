import { type Host, timeLimitsOf, type HostedAttempt } from "@/lib/matchmaker";
import { frozenSecondsIn, gangTermsOf, type Instant, policyOptions } from "@/lib/model";
import { goesOnAt } from "../freezing/outlook";
import { allRooms, closureOf, roomOf } from "../machines";
import type { Pool } from "../pool";
import { subnetsAwake } from "../power/wake-up";
import { quickValueOf } from "../queueing";
import type { Attempt, Machine } from "../state";

/** The machines that a gang can count on: those that are on, and those that can be woken. */
export function hostsOf(pool: Pool, now: Instant): Host[] {
  const awake = subnetsAwake(pool);
  const isThere = ({ link, record, wakeableAt }: Machine): boolean =>
    link.state === "asleep" ? wakeableAt <= now && awake.has(record.adapter?.subnet) : link.state !== "offline";
  const usable = [...pool.machines.values()].filter(
    (machine) =>
      machine.record.admin === "enabled" &&
      !machine.record.setAside &&
      isThere(machine) &&
      !closureOf(pool, machine, now),
  );
  return asHosts(pool, usable, now).filter(({ terms }) => terms.accepts);
}

export function asHosts(pool: Pool, machines: Machine[], now: Instant): Host[] {
  const rooms = new Map(
    allRooms(pool).map((room) => [room, { terms: gangTermsOf(room), ...policyOptions(room.policy) }]),
  );
  return machines.flatMap((machine): Host[] => {
    const { offer, record, attempts } = machine;
    const room = rooms.get(roomOf(pool, machine));
    if (!offer || !room) return [];
    const group = offer.ad.evaluate("ParallelSchedulingGroup", undefined, { nowSeconds: 0 });
    return [
      {
        offer,
        terms: room.terms,
        group: typeof group === "string" ? group : room.terms.group,
        capacity: { ...record.resources, cpus: Math.min(record.resources.cpus, room.maxCores ?? Infinity) },
        state: stateOf(machine),
        hostedAttempts: () => Array.from(attempts, (attempt) => hostedAttemptOf(pool, attempt, now)),
      },
    ];
  });
}

function stateOf({ link, restsUntil }: Machine): Host["state"] {
  if (link.state === "asleep" || link.state === "waking") return "asleep";
  return link.state === "online" && restsUntil === undefined ? "ready" : "resting";
}

function hostedAttemptOf(pool: Pool, attempt: Attempt, now: Instant): HostedAttempt {
  const { id, record, node, job } = attempt;
  attempt.timeLimits ??= timeLimitsOf((name) => quickValueOf(pool, job, name, 0));
  const { walltimeMs, acceptsEviction } = attempt.timeLimits;
  // Backfill was let in on the promise that it would be gone by then, however long it took to fetch its inputs.
  const since = record.backfillFor
    ? record.assignedAt
    : (record.startedAt ?? record.assignedAt) + 1000 * frozenSecondsIn(record.freezes, goesOnAt(pool, attempt, now));
  return {
    id,
    resources: node.resources,
    endsAt: since + walltimeMs,
    backfillFor: record.backfillFor,
    refusesEviction: acceptsEviction === false,
  };
}
