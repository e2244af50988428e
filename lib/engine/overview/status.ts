import type { Context } from "@/lib/classad";
import {
  type AdminState,
  type Instant,
  type MachineStatus,
  ownerStateAt,
  type PolicyPreset,
  type PoolSample,
  shownCountsOf,
} from "@/lib/model";
import { isFrozen } from "../attempts";
import { conditionOf } from "../machines";
import { Pool } from "../pool";
import { FAILURES_BEFORE_FLAG } from "../power/wake-up";
import { memberMachines } from "../queries";
import type { Machine } from "../state";

/** What a machine cannot get over by itself. */
export function faultOf({ link, sensed, record }: Machine): string | undefined {
  if (link.state === "online" && sensed.senses.fault) return `A sensor has failed: ${sensed.senses.fault}`;
  if (record.setAside)
    return `It is set aside, and will be ${record.setAside.until === null ? "trusted again when a job succeeds on it" : "tried again later"}. ${record.setAside.reason.replace(/\.$/, "")}`;
  if (link.state === "online" || record.failedWakes < FAILURES_BEFORE_FLAG) return undefined;
  return `It did not wake, or did not stay awake, ${record.failedWakes} times in a row`;
}

export function statusOf(machine: Machine, context: Context): MachineStatus {
  const { link, admin, attempts, activity, sensed } = conditionOf(machine);
  if (faultOf(machine)) return "faulty";
  if (link !== "online") return link === "asleep" || link === "waking" ? "asleep" : "offline";
  const hasOwner = ownerStateAt(sensed, context.nowSeconds * 1000) === "present";
  if (attempts > 0 && activity !== "Suspended") return "working";
  if (attempts > 0) return hasOwner || ![...machine.attempts].some(isFrozen) ? "owner" : "closed";
  if (admin !== "enabled") return "closed";
  // With no job beside it, a clause about jobs is undefined. So false means that no job could start.
  if (machine.offer?.ad.evaluate("Requirements", undefined, context) !== false) return "free";
  return hasOwner ? "owner" : "closed";
}

const coresInUse = ({ record, free }: Machine): number => record.resources.cpus - free.cpus;

export interface MachineSummary {
  name: string;
  status: MachineStatus;
  cores: number;
  coresInUse: number;
  /** Only if an admin has taken it out of use. */
  admin?: AdminState;
  adminReason?: string | null;
}

export interface RoomSummary {
  name: string;
  preset: PolicyPreset;
  /** Whether any of its machines says that it is not real. */
  isSimulated: boolean;
  machines: MachineSummary[];
}

/** Every room and machine, in few enough bytes to be read every second. */
export function summariseRooms(pool: Pool, now: Instant): RoomSummary[] {
  const context = pool.contextAt(now);
  const rooms = new Map<string, RoomSummary>();
  for (const { name, policy, isRemoved } of pool.rooms.values())
    if (!isRemoved) rooms.set(name, { name, preset: policy.preset, isSimulated: false, machines: [] });
  for (const machine of memberMachines(pool).values()) {
    const { name, resources, attributes, admin, adminReason } = machine.record;
    const room = rooms.get(machine.record.room);
    if (!room) continue;
    room.isSimulated ||= attributes.Simulated === "true";
    room.machines.push({
      name,
      status: statusOf(machine, context),
      cores: resources.cpus,
      coresInUse: coresInUse(machine),
      ...(admin !== "enabled" && { admin, adminReason }),
    });
  }
  return [...rooms.values()];
}

export interface PoolTotals {
  cores: number;
  coresInUse: number;
  jobsRunning: number;
  jobsQueued: number;
}

/** Of the campus and the sites together, and at one moment, so that the jobs that run always fit the cores in use. */
export function totalsOf(pool: Pool): PoolTotals {
  const totals = { cores: 0, coresInUse: 0, jobsRunning: 0, jobsQueued: 0 };
  const atSites = [...pool.pilots.values()].flatMap(({ machines }) => [...machines]);
  for (const machine of [...memberMachines(pool).values(), ...atSites]) {
    totals.cores += machine.record.resources.cpus;
    totals.coresInUse += coresInUse(machine);
  }
  for (const { record } of pool.batches.values()) {
    const { active, queued } = shownCountsOf(record);
    totals.jobsRunning += active;
    totals.jobsQueued += queued;
  }
  return totals;
}

export type PoolCounts = Pick<PoolSample, "cores" | "coresByUser" | "queued">;

export function countPool(pool: Pool, now: Instant): PoolCounts {
  const cores = { working: 0, free: 0, owner: 0, closed: 0, asleep: 0, offline: 0, faulty: 0 };
  for (const machine of summariseRooms(pool, now).flatMap(({ machines }) => machines)) {
    const unused = machine.status === "working" ? machine.cores - machine.coresInUse : 0;
    cores[machine.status] += machine.cores - unused;
    cores.free += unused;
  }
  const { shares } = pool.matchmaker;
  const users = [...shares.records.keys()].map((user) => ({ user, cores: shares.coresOf(user) }));
  const queued = [...pool.batches.values()].reduce((sum, { record }) => sum + record.counts.queued, 0);
  return { cores, coresByUser: users.filter((each) => each.cores > 0), queued };
}
