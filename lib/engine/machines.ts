import { type AdTexts, toNumber } from "@/lib/classad";
import { Offer } from "@/lib/matchmaker";
import {
  type Closure,
  closureAt,
  didYouMean,
  type Instant,
  isStopped,
  machineAd,
  type MachineCondition,
  type MachineRecord,
  minus,
  NO_FAULTS,
  policyOptions,
  Refusal,
  type RoomRecord,
  type RoomTerms,
  UNSENSED,
  usersOf,
} from "@/lib/model";
import { termsForAgent } from "./closures/older-agents";
import { allAttemptsOn } from "./lines/membership";
import type { Pool } from "./pool";
import { enqueueBatch } from "./queueing";
import { applyRoomLimits } from "./room-limits";
import { attributesAt, pilotLimitsAt } from "./sites/terms";
import type { Machine } from "./state";

export function addMachine(pool: Pool, record: MachineRecord): Machine {
  const machine: Machine = {
    record,
    link: { state: record.sleep ? "asleep" : "offline" },
    sensed: { senses: UNSENSED, at: record.lastSeenAt },
    attempts: new Set(),
    free: record.resources,
    shrinksTo: undefined,
    offer: undefined,
    activitySince: record.lastSeenAt,
    speed: 1,
    restsUntil: undefined,
    wokenAt: undefined,
    wakeableAt: 0,
    faults: NO_FAULTS,
    bundle: null,
    addresses: [],
    pilot: pool.pilots.get(record.pilotId ?? 0),
    endsAt: undefined,
  };
  machine.pilot?.machines.add(machine);
  pool.machines.set(record.name, machine);
  if (record.credentialHash) pool.machinesByCredential.set(record.credentialHash, machine);
  advertise(pool, machine);
  return machine;
}

export function roomOf(pool: Pool, { record, pilot }: Machine): RoomRecord {
  const room = pilot?.site.room ?? pool.rooms.get(record.room);
  if (!room) throw new Error(`Machine ${record.name} is in ${record.room}, which is not a room.`);
  return room;
}

export const closureOf = (pool: Pool, machine: Machine, now: Instant): Closure | undefined =>
  closureAt(roomOf(pool, machine).timetable.closures, now);

export function roomNamed(pool: Pool, name: string): RoomRecord {
  const room = pool.rooms.get(name);
  if (room && !room.isRemoved) return room;
  const known = [...pool.rooms.values()].filter(({ isRemoved }) => !isRemoved).map((each) => each.name);
  const remedy = didYouMean(name, known) || ` If it should exist, create it with: gleaner room set ${name}`;
  throw new Refusal("not-found", `There is no room ${name}.${remedy}`);
}

/** One that has not been revoked. */
export function machineNamed(pool: Pool, name: string): Machine {
  const machine = pool.machines.get(name);
  if (!machine?.record.credentialHash) throw new Refusal("not-found", `There is no machine ${name}.`);
  return machine;
}

export function termsOf(pool: Pool, room: RoomRecord): RoomTerms {
  const { name, policy, timeZone, parallel, sharedFolders } = room;
  const { closures } = room.timetable;
  const terms = {
    name,
    policy,
    timeZone,
    parallel,
    ...(sharedFolders.paths && { sharedFolders }),
    ...(closures.length > 0 && { closures }),
  };
  const { groups } = policyOptions(policy);
  if (groups.length === 0) return terms;
  const members = [...pool.matchmaker.shares.records.values()].filter(
    ({ group }) => group !== null && groups.includes(group),
  );
  return { ...terms, members: members.map(({ user }) => user) };
}

/** With those that sites are to their machines. */
export const allRooms = ({ rooms, sites }: Pool): RoomRecord[] => [
  ...rooms.values(),
  ...Array.from(sites.values(), ({ room }) => room),
];

/** Without pilots' machines, whose site may have the name of a room that was removed. */
export const machinesIn = (pool: Pool, room: string): Machine[] =>
  [...pool.machines.values()].filter(({ record, pilot }) => record.room === room && !pilot);

/** After a change to the room, or to the members of its groups. */
export function pushPolicy(pool: Pool, room: RoomRecord): void {
  const terms = termsOf(pool, room);
  for (const machine of pool.machines.values()) {
    if (roomOf(pool, machine) !== room) continue;
    advertise(pool, machine);
    pool.tell(machine, { type: "room", room: termsForAgent(terms, machine) });
    applyRoomLimits(pool, machine, terms);
  }
}

export function conditionOf({ link, sensed, record, free, attempts, activitySince }: Machine): MachineCondition {
  return {
    link: link.state,
    activitySince,
    activity:
      attempts.size > 0 && [...attempts].every((each) => isStopped(each.record.state)) ? "Suspended" : undefined,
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
  pool.knowledge.forgetPlaces();
  machine.offer = offerIn(machine, termsOf(pool, roomOf(pool, machine)));
  const kiloflops = toNumber(machine.offer.ad.evaluate("KFlops", undefined, { nowSeconds: 0 }));
  // Two digits, so that machines which differ only by the noise of measuring are judged once.
  machine.speed = kiloflops > 0 && kiloflops < Infinity ? Number((kiloflops / 1e6).toPrecision(2)) : 1;
  machine.free = [...machine.attempts].reduce((free, attempt) => minus(free, attempt.node.resources), record.resources);
  if (pool.matchmaker.learnFrom(machine.offer)) for (const batch of pool.batches.values()) enqueueBatch(pool, batch);
  reoffer(pool, machine);
}

/** The machine as the matchmaker would see it in such a room. */
export function offerIn(machine: Machine, terms: RoomTerms): Offer {
  const { record, pilot } = machine;
  return new Offer(
    record.name,
    machineAd({ ...record, attributes: attributesOf(machine) }, terms, () => conditionOf(machine)),
    machine,
    pilot?.record.user ?? (record.isolation === "none" ? record.enrolledBy : undefined),
    usersOf(terms.policy, terms.members),
    // A site that is disabled takes no more jobs.
    pilot &&
      pilotLimitsAt(pilot.site.record, pilot.record, pilot.site.record.settings.isEnabled ? (machine.endsAt ?? 0) : 0),
    record.capabilities,
  );
}

/** A gang stays within one pilot. */
function attributesOf({ record: { attributes }, pilot }: Machine): AdTexts {
  if (!pilot) return attributes;
  const { id, site } = pilot.record;
  return {
    ...attributesAt(pilot.site.record, attributes),
    PilotId: String(id),
    ParallelSchedulingGroup: `"${site}-${id}"`,
  };
}

export const takesWork = (machine: Machine): boolean => takesJobs(machine) && machine.free.cpus > 0;

/** Whether it would, if it had a core free. */
export function takesJobs({ link, record, restsUntil, attempts }: Machine): boolean {
  const isTrusted = !record.setAside || (record.setAside.until === null && attempts.size === 0);
  return link.state === "online" && record.admin === "enabled" && isTrusted && restsUntil === undefined;
}

/** Tells the matchmaker whether the machine takes work now. */
export function reoffer(pool: Pool, machine: Machine): void {
  if (!machine.offer) return;
  if (takesWork(machine)) pool.matchmaker.openOffer(machine.offer);
  else pool.matchmaker.closeOffer(machine.offer);
}

export function vacateAll(pool: Pool, machine: Machine): void {
  for (const { id } of allAttemptsOn(machine))
    pool.tell(machine, { type: "vacate", id, reason: "An admin has disabled the machine" });
}
