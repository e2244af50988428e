import type { Instant } from "@/lib/model";
import { machinesIn, roomNamed, roomOf } from "../machines";
import { Pool } from "../pool";
import type { Machine } from "../state";

/** Asks a room's agents to run this bundle, those that connect later too. Gives how many have yet to. */
export function onUpdateRoom(pool: Pool, { name, hash }: { name: string; hash: string }, now: Instant): number {
  const room = roomNamed(pool, name);
  room.agentUpdate = { hash, requestedAt: now };
  pool.journal.rows.rooms.add(room);
  const machines = machinesIn(pool, name).filter(({ record }) => record.credentialHash !== null);
  for (const machine of machines) offerUpdate(pool, machine);
  return machines.filter(({ bundle }) => bundle !== hash).length;
}

/** An agent that already has the bundle is told too, since it may be waiting to run one that was asked for before. */
export function offerUpdate(pool: Pool, machine: Machine): void {
  const { agentUpdate } = roomOf(pool, machine);
  if (agentUpdate) pool.tell(machine, { type: "update", ...agentUpdate });
}
