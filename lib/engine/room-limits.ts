import { countOf, gangTermsOf, policyOptions, type RoomTerms, usersOf } from "@/lib/model";
import type { Pool } from "./pool";
import type { Attempt, Machine } from "./state";

/**
 * Evicts the jobs that a machine's room would no longer start: those of users whom it has shut out, and as few as bring
 * the rest within its limit on cores. Agents of every release obey this, and newer ones also move the rest onto those cores.
 * `ended` names attempts whose results the agent has yet to send.
 */
export function applyRoomLimits(pool: Pool, machine: Machine, room: RoomTerms, ended: string[] = []): void {
  for (const { attempt, reason } of beyondRoomLimits(machine, room, ended)) evict(pool, attempt, reason);
}

export function beyondRoomLimits(
  machine: Machine,
  room: RoomTerms,
  ended: string[] = [],
): { attempt: Attempt; reason: string }[] {
  if (machine.attempts.size === 0) return [];
  const { maxCores } = policyOptions(room.policy);
  const users = usersOf({ ...room.policy, start: undefined }, room.members);
  const beyond = [];
  let coresLeft = maxCores ?? Infinity;
  for (const attempt of inOrderOfKeeping(machine).filter(({ id }) => !ended.includes(id))) {
    const { owner } = attempt.job.batch.record;
    const applies = limitsFor(attempt, room);
    const cpus = applies.cores ? attempt.node.resources.cpus : 0;
    if (applies.users && users && !users.includes(owner))
      beyond.push({ attempt, reason: `The room no longer takes the jobs of ${owner}` });
    else if (cpus <= coresLeft) coresLeft -= cpus;
    else
      beyond.push({
        attempt,
        reason: `The room now gives jobs only ${countOf(maxCores ?? 0, "core")} of each machine`,
      });
  }
  return beyond;
}

/** Each job is asked once. */
export function evictAll(pool: Pool, machine: Machine, reason: string): void {
  for (const attempt of inOrderOfKeeping(machine)) evict(pool, attempt, reason);
}

/** A START of the admin's own replaces both limits. Gangs keep to the cores all the same, and may have a START apart. */
function limitsFor({ gang }: Attempt, room: RoomTerms): { cores: boolean; users: boolean } {
  if (room.policy.start === undefined) return { cores: true, users: true };
  return { cores: gang !== undefined, users: gang !== undefined && gangTermsOf(room).overridesOwner };
}

/** Gangs come first, since they would take other machines' work with them, and then the oldest, which would lose most. */
function inOrderOfKeeping(machine: Machine): Attempt[] {
  return [...machine.attempts]
    .filter((attempt) => !isLeaving(attempt))
    .sort(
      (one, other) =>
        Number(other.gang !== undefined) - Number(one.gang !== undefined) ||
        one.record.assignedAt - other.record.assignedAt ||
        one.id.localeCompare(other.id),
    );
}

function isLeaving(attempt: Attempt): boolean {
  const isAsked = (attempt.gang?.members ?? [attempt]).some((each) => each.isOverRoomLimit || each.displacedBy);
  return isAsked || attempt.record.state === "uploading" || attempt.gang?.ended.has(attempt) === true;
}

function evict(pool: Pool, attempt: Attempt, reason: string): void {
  attempt.isOverRoomLimit = true;
  pool.tell(attempt.machine, { type: "vacate", id: attempt.id, reason });
}
