import { Offer } from "@/lib/matchmaker";
import { machineAd, type MachineCondition, type MachineRecord, minus, type RoomRecord, UNSENSED } from "@/lib/model";
import type { Pool } from "./pool";
import { enqueueBatch } from "./queueing";
import type { Machine } from "./state";

export function addMachine(pool: Pool, record: MachineRecord): Machine {
  const machine: Machine = {
    record,
    link: { state: "offline" },
    sensed: { senses: UNSENSED, at: record.lastSeenAt },
    attempts: new Set(),
    free: record.resources,
    offer: undefined,
    activitySince: record.lastSeenAt,
    restsUntil: undefined,
  };
  pool.machines.set(record.name, machine);
  if (record.credentialHash) pool.machinesByCredential.set(record.credentialHash, machine);
  advertise(pool, machine);
  return machine;
}

export function roomOf(pool: Pool, { record }: Machine): RoomRecord {
  const room = pool.rooms.get(record.room);
  if (!room) throw new Error(`Machine ${record.name} is in ${record.room}, which is not a room.`);
  return room;
}

export function conditionOf({ link, sensed, record, free, attempts, activitySince }: Machine): MachineCondition {
  return {
    link: link.state,
    activitySince,
    activity:
      attempts.size > 0 && [...attempts].every((each) => each.record.state === "suspended") ? "Suspended" : undefined,
    sensed,
    admin: record.admin,
    free,
    attempts: attempts.size,
  };
}

/** Rebuilds the machine's ad, after a change to the machine or to its room. */
export function advertise(pool: Pool, machine: Machine): void {
  const { record } = machine;
  if (machine.offer) pool.matchmaker.closeOffer(machine.offer);
  const ad = machineAd(record, roomOf(pool, machine), () => conditionOf(machine));
  machine.offer = new Offer(record.name, ad, machine, record.isolation === "none" ? record.enrolledBy : undefined);
  machine.free = [...machine.attempts].reduce(
    (free, attempt) => minus(free, attempt.record.nodes[0].resources),
    record.resources,
  );
  if (pool.matchmaker.learnFrom(machine.offer)) for (const batch of pool.batches.values()) enqueueBatch(pool, batch);
  reoffer(pool, machine);
}

export function takesWork({ link, record, restsUntil, free }: Machine): boolean {
  return link.state === "online" && record.admin === "enabled" && restsUntil === undefined && free.cpus > 0;
}

/** Tells the matchmaker whether the machine takes work now. */
export function reoffer(pool: Pool, machine: Machine): void {
  if (!machine.offer) return;
  if (takesWork(machine)) pool.matchmaker.openOffer(machine.offer);
  else pool.matchmaker.closeOffer(machine.offer);
}

export function vacateAll(pool: Pool, machine: Machine): void {
  for (const { id } of machine.attempts)
    pool.tell(machine, { type: "vacate", id, reason: "An admin has disabled the machine" });
}
