import { type AdminState, type Instant, Refusal, type RoomRecord } from "@/lib/model";
import { termsForAgent } from "../closures/older-agents";
import { advertise, machineNamed, reoffer, roomNamed, termsOf, vacateAll } from "../machines";
import { Pool } from "../pool";
import { applyRoomLimits } from "../room-limits";
import { askForSnapshots } from "../snapshots/orders";
import type { Machine } from "../state";
import { offerUpdate } from "./update-room";

export interface MachineChange {
  name: string;
  admin?: AdminState;
  reason?: string;
  room?: string;
}

/** A machine that is draining finishes its jobs and takes no more. One that is disabled evicts them. */
export function onSetMachine(pool: Pool, { name, admin, reason, room }: MachineChange, now: Instant): void {
  const machine = machineNamed(pool, name);
  if (room !== undefined && machine.pilot) throw new Refusal("conflict", `${name} is a pilot's, so it has no room.`);
  if (room !== undefined) move(pool, machine, roomNamed(pool, room));
  if (admin) Object.assign(machine.record, { admin, adminReason: admin === "enabled" ? null : (reason ?? null) });
  if (admin === "enabled") machine.record.setAside = null;
  pool.journal.rows.machines.add(machine.record);
  reoffer(pool, machine);
  if (admin === "draining") askForSnapshots(pool, machine.attempts, now);
  if (admin === "disabled") vacateAll(pool, machine);
}

/** Its jobs stay, unless the new room's policy or its limits evict them. */
function move(pool: Pool, machine: Machine, room: RoomRecord): void {
  machine.record.room = room.name;
  advertise(pool, machine);
  const terms = termsOf(pool, room);
  pool.tell(machine, { type: "room", room: termsForAgent(terms, machine) });
  applyRoomLimits(pool, machine, terms);
  offerUpdate(pool, machine);
}
