import { ClassAdSyntaxError, compile, evaluate, isTrue, parseExpr } from "@/lib/classad";
import {
  type AdminState,
  type Instant,
  invalid,
  type MachineAction,
  type MachineFilter,
  meetsFilter,
  Refusal,
  shownStatusOf,
} from "@/lib/model";
import { answered } from "../faults/contain";
import { machineNamed, roomNamed } from "../machines";
import { statusOf } from "../overview/status";
import type { Pool } from "../pool";
import { sendPacket, subnetsAwake } from "../power/wake-up";
import { memberMachines } from "../queries";
import type { Machine } from "../state";
import { onRevoke } from "./revoke";
import { onSetMachine } from "./set-machine";

export interface MachinesChange {
  action: MachineAction;
  filter: MachineFilter & { names?: string[]; constraint?: string };
  reason?: string;
  /** Where to move them. */
  room?: string;
}

export interface ChosenMachines {
  changing: Machine[];
  /** Those that meet the filter, but that the action would leave as they are. */
  passedOver: Machine[];
}

const ADMIN_STATE_AFTER: Partial<Record<MachineAction, AdminState>> = {
  drain: "draining",
  disable: "disabled",
  enable: "enabled",
};

/** Changes all of them or, with a refusal, none. */
export function onChangeMachines(pool: Pool, change: MachinesChange, now: Instant): ChosenMachines {
  const { action, reason, room } = change;
  const chosen = chooseMachines(pool, change, now);
  for (const machine of chosen.changing) {
    const { name } = machine.record;
    if (action === "revoke") onRevoke(pool, { name }, now);
    else if (action === "wake") sendPacket(pool, machine, 0, now);
    else onSetMachine(pool, { name, admin: ADMIN_STATE_AFTER[action], reason, room }, now);
  }
  return chosen;
}

export function chooseMachines(pool: Pool, change: MachinesChange, now: Instant): ChosenMachines {
  const { action, filter, room } = change;
  if ((action === "move") !== (room !== undefined))
    throw invalid(action === "move" ? "Name the room to move them to." : "Only a move takes a room to go to.");
  if (room !== undefined) roomNamed(pool, room);
  const awake = subnetsAwake(pool);
  const chosen: ChosenMachines = { changing: [], passedOver: [] };
  for (const machine of machinesMeeting(pool, filter, now))
    chosen[wouldChange(machine, change, awake) ? "changing" : "passedOver"].push(machine);
  return chosen;
}

function machinesMeeting(pool: Pool, filter: MachinesChange["filter"], now: Instant): Machine[] {
  if (filter.room !== undefined) roomNamed(pool, filter.room);
  const named = filter.names && [...new Set(filter.names)].map((name) => machineNamed(pool, name));
  const ofPilot = named?.find(({ pilot }) => pilot);
  if (ofPilot) throw new Refusal("conflict", `${ofPilot.record.name} is a pilot's, and comes and goes with its pilot.`);
  const context = pool.contextAt(now);
  const constraint = filter.constraint === undefined ? undefined : compiled(filter.constraint);
  return answered(pool, () =>
    (named ?? [...memberMachines(pool).values()]).filter((machine) => {
      const { record, offer } = machine;
      const status = shownStatusOf({ status: statusOf(machine, context), admin: record.admin });
      if (!meetsFilter({ ...record, status }, filter)) return false;
      return !constraint || (offer !== undefined && isTrue(evaluate(constraint, offer.ad, undefined, context)));
    }),
  );
}

function compiled(constraint: string): ReturnType<typeof compile> {
  try {
    return compile(parseExpr(constraint));
  } catch (error) {
    if (!(error instanceof ClassAdSyntaxError)) throw error;
    throw invalid(`The constraint cannot be read: ${error.message}, at character ${error.offset + 1}.`);
  }
}

/** Draining leaves a disabled machine disabled, so that the reason why it was taken out is not lost. */
function wouldChange({ record, link }: Machine, { action, room }: MachinesChange, awake: Set<unknown>): boolean {
  switch (action) {
    case "drain":
      return record.admin === "enabled";
    case "disable":
      return record.admin !== "disabled";
    case "enable":
      return record.admin !== "enabled" || record.setAside !== null;
    case "move":
      return record.room !== room;
    case "wake":
      return (link.state === "asleep" || link.state === "offline") && awake.has(record.adapter?.subnet);
    case "revoke":
      return true;
  }
}
