// Watching the rooms: how their PCs spend their time, and when people come.

import {
  closureAt,
  idleSecondsAt,
  type Instant,
  ownerStateAt,
  type PolicyOptions,
  policyOptions,
  type RoomRecord,
  type Senses,
  SLOT_MS,
  type Tally,
} from "@/lib/model";
import { isFrozen } from "../attempts";
import { roomOf } from "../machines";
import { Pool } from "../pool";
import type { Machine } from "../state";

const HOUR_MS = 3_600_000;
const SAVE_MS = { ledger: 5 * 60_000, habits: HOUR_MS };
/** A longer gap between two looks is the portal's own absence. */
const LONGEST_GAP_MS = SLOT_MS;
/** What is kept of a tally each time that its quarter-hour comes round, so that a new term soon outweighs the last. */
const KEPT_PER_WEEK = 0.8;

/** Whether the PC is one that a job could have, as far as its owner goes. */
function isIdle({ sensed, link }: Machine, { idleMinutes, whileSignedIn }: PolicyOptions, now: Instant): boolean {
  if (link.state === "asleep" || link.state === "waking") return true;
  const { isPaused, signedInUsers } = sensed.senses;
  return (
    !isPaused &&
    (whileSignedIn || signedInUsers === 0) &&
    idleSecondsAt(sensed, "keyboardIdleSeconds", now) >= Math.max(idleMinutes * 60, 60)
  );
}

function tallyOf({ knowledge }: Pool, room: RoomRecord, now: Instant): Tally {
  // The people who sit an exam say nothing of an ordinary week, so their tally is not kept.
  if (closureAt(room.timetable.closures, now)) return [0, 0, 0];
  const { use, ofWeek } = knowledge.outlookOf(room, now).slotAt(now);
  return (knowledge.habitsOf(room.name).tallies[use][ofWeek] ??= [0, 0, 0]);
}

/** Takes a machine's new senses, before its link changes. */
export function noteSenses(pool: Pool, machine: Machine, senses: Senses, now: Instant): void {
  const room = roomOf(pool, machine);
  const { link, record } = machine;
  const options = policyOptions(room.policy);
  // A PC that a packet or an alarm has woken can look as if it had been touched.
  const wokeByHand = link.state === "asleep" && now < (record.sleep?.alarmAt ?? Infinity) - 60_000;
  const wasIdle = wokeByHand || (link.state === "online" && isIdle(machine, options, now));
  machine.sensed = { senses, at: now };
  if (wasIdle && senses.fault === null && senses.keyboardIdleSeconds < 60) tallyOf(pool, room, now)[0]++;
}

interface Count {
  room: RoomRecord;
  options: PolicyOptions;
  /** PCs, for the habits; and PCs' worth of cores, for the ledger. */
  seen: number;
  idle: number;
  unused: number;
  asleep: number;
}

export function watchRooms(pool: Pool, now: Instant): void {
  const { knowledge } = pool;
  const since = knowledge.watchedAt ?? now;
  const gapMs = now - (knowledge.watchedAt ?? now);
  knowledge.watchedAt = now;
  if (gapMs <= 0 || gapMs > LONGEST_GAP_MS) return;
  const hours = gapMs / HOUR_MS;
  const kept = KEPT_PER_WEEK ** (gapMs / SLOT_MS);
  for (const { room, seen, idle, unused, asleep } of countMachines(pool, now)) {
    const tally = tallyOf(pool, room, now - 1);
    Object.assign(tally, [tally[0] * kept, tally[1] * kept + idle * hours, tally[2] * kept + seen * hours]);
    pool.ledger.addRest(room.name, unused * hours, asleep * hours, now - 1);
  }
  const hasPassed = (everyMs: number): boolean => Math.floor(now / everyMs) > Math.floor(since / everyMs);
  if (hasPassed(SAVE_MS.ledger)) onSaveLedger(pool);
  if (hasPassed(SAVE_MS.habits)) onSaveHabits(pool);
}

const unusedCoresOf = ({ free, attempts }: Machine): number =>
  [...attempts].filter(isFrozen).reduce((sum, { node }) => sum + node.resources.cpus, Math.max(free.cpus, 0));

function countMachines(pool: Pool, now: Instant): Count[] {
  const counts = new Map<string, Count>();
  for (const room of pool.rooms.values())
    counts.set(room.name, { room, options: policyOptions(room.policy), seen: 0, idle: 0, unused: 0, asleep: 0 });
  for (const machine of pool.machines.values()) {
    const { link, record, sensed } = machine;
    if (link.state === "offline" || link.state === "suspect" || !record.credentialHash) continue;
    const count = counts.get(record.room);
    if (!count || machine.pilot) continue;
    count.seen++;
    if (isIdle(machine, count.options, now)) count.idle++;
    if (link.state !== "online") count.asleep++;
    else if (ownerStateAt(sensed, now) === "away")
      count.unused += record.resources.cpus > 0 ? unusedCoresOf(machine) / record.resources.cpus : 1;
  }
  return [...counts.values()].filter(({ seen }) => seen > 0);
}

export function onSaveLedger({ ledger, journal }: Pool): void {
  ledger.moveTo(journal.rows.ledger);
}

export function onSaveHabits({ knowledge, journal }: Pool): void {
  for (const habits of knowledge.habits.values()) journal.rows.habits.add(habits);
}
