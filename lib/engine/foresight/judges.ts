// Puts what is known of rooms and of batches together, into what each machine would cost a job.

import { HARMLESS, type Judge, type Judges, type Lane, type Opening, type Prospect, Prospects } from "@/lib/matchmaker";
import type { BatchRecord, Instant } from "@/lib/model";
import { machineNamed, roomOf } from "../machines";
import { Pool } from "../pool";
import { judgeWithPilots } from "../sites/time-needed";
import type { Machine } from "../state";
import { type Capacity, capacityFor, wattsPerCore } from "./berths";
import { queuedWorkByUser } from "./rivals";
import { roughSecondsOf, runTimeOf } from "./run-times";
import { WARNING_MS } from "./warnings";

const VERDICT_LIFE_MS = 10 * 60_000;
/** After so long without a start, a batch takes whatever is free, so nothing starves. */
const PATIENCE_MS = 24 * 3_600_000;
/** A job that can save its state needs only a gap in which that is worth while. */
const WORTHWHILE_SECONDS = 20 * 60;
/** A PC that is likely to stay idle for this long is kept, a little, for jobs that need it. */
const LONG_GAP = { seconds: 4 * 3600, surcharge: 0.3 };

/** A PC that is at work is awake anyway, so it is filled before the next. */
const AT_WORK = 0.7;

export interface Verdict {
  madeAt: Instant;
  /** How many of the batch's jobs had finished, and how many were queued. */
  finished: number;
  queued: number;
  capacity: Capacity;
  prospects: Prospects;
  /** At the mean speed of the machines that suit it. */
  usualSeconds: number;
  opening: Opening;
  /** Since one of its jobs last started. */
  waitedMs: number;
}

/** The judges are good for one pass. */
export function judgesOf(pool: Pool, now: Instant): Judges {
  if (pool.matchmaker.queue.byOwner.size === 0) return () => undefined;
  const [aware, hasPilots] = [isAware(pool, now), pool.pilots.size > 0];
  if (!aware && !hasPilots) return () => undefined;
  if (pool.knowledge.seer) return pool.knowledge.seer(now);
  const judges = new Map<Lane, Judge | undefined>();
  return (lane) => {
    if (!judges.has(lane)) {
      const onCampus = aware ? judgeFor(pool, lane, now) : undefined;
      judges.set(lane, hasPilots ? judgeWithPilots(pool, lane, onCampus, now) : onCampus);
    }
    return judges.get(lane);
  };
}

/** With nothing to tell one room from another, placement is plain matching. */
export function isAware(pool: Pool, now: Instant): boolean {
  if (pool.rules.placement === "blind") return false;
  for (const room of pool.rooms.values())
    if (!room.isRemoved && (room.energy.busyWatts !== undefined || pool.knowledge.outlookOf(room, now).hasRisk))
      return true;
  return false;
}

function judgeFor(pool: Pool, lane: Lane, now: Instant): Judge {
  const known: { room: string; speed: number; cpus: number; cost: number }[] = [];
  return ({ name }) => {
    const machine = machineNamed(pool, name);
    const [
      { speed },
      {
        room,
        resources: { cpus },
      },
    ] = [machine, machine.record];
    let alike = known.find((each) => each.room === room && each.speed === speed && each.cpus === cpus);
    if (!alike) known.push((alike = { room, speed, cpus, cost: costOn(pool, lane, machine, now) }));
    return machine.attempts.size > 0 ? alike.cost * AT_WORK : alike.cost;
  };
}

export function prospectOn(pool: Pool, { prospects, capacity }: Verdict, machine: Machine, now: Instant): Prospect {
  const room = roomOf(pool, machine);
  const power = wattsPerCore(machine, room) / capacity.wattsPerCore;
  return prospects.prospectIn({ outlook: pool.knowledge.outlookOf(room, now), speed: machine.speed, power }, now);
}

function costOn(pool: Pool, lane: Lane, machine: Machine, now: Instant): number {
  const outlook = pool.knowledge.outlookOf(roomOf(pool, machine), now);
  // It would be asked to leave again at once.
  if (lane.shape.savesState && outlook.nextStop(now, now + WARNING_MS)) return Infinity;
  const verdict = verdictOn(pool, lane, now);
  const prospect = prospectOn(pool, verdict, machine, now);
  if (!isAcceptable(lane, verdict, prospect, machine.record.room, now)) return Infinity;
  const safety = outlook.oddsOf(now, LONG_GAP.seconds).chance;
  // A job of unknown length may be a long one.
  return (
    prospect.cost * (1 + LONG_GAP.surcharge * (verdict.prospects.runTime.basis === "assumed" ? 1 - safety : safety))
  );
}

function isAcceptable(
  { shape }: Lane,
  { opening, waitedMs, usualSeconds, capacity, prospects }: Verdict,
  { cost, wastedSeconds }: Prospect,
  room: string,
  now: Instant,
): boolean {
  if (cost <= opening.tolerance || shape.startsAnywhere || waitedMs >= PATIENCE_MS) return true;
  const isSafe = wastedSeconds <= HARMLESS * usualSeconds;
  if (!isSafe) return false;
  // A safe machine is passed over for a more efficient one only while that works out, and never against a user's Rank.
  if (shape.rank !== undefined || waitedMs >= usualSeconds * 1000) return true;
  // A room is taken or left as a whole, so a safe machine is not refused for being a little slower than its neighbours.
  const berths = capacity.byRoom.get(room);
  return berths !== undefined && prospects.prospectIn(berths, now).cost <= opening.tolerance;
}

export function verdictOn(pool: Pool, lane: Lane, now: Instant): Verdict {
  const [batch, kept] = [pool.batches.get(lane.batchId), pool.knowledge.verdicts.get(lane)];
  if (!batch) throw new Error(`Batch ${lane.batchId} is queued, but is not open.`);
  const [finished, queued] = [batch.record.memo.pace?.jobs ?? 0, lane.indices.size];
  const isAlike = (before: number, next: number): boolean => Math.max(before, next) <= 2 * Math.min(before, next);
  if (
    kept &&
    Math.abs(now - kept.madeAt) < VERDICT_LIFE_MS &&
    isAlike(kept.finished, finished) &&
    isAlike(kept.queued + 10, queued + 10)
  )
    return kept;
  const { shape } = lane;
  const capacity = capacityFor(pool, shape, now);
  const { byRoom, speed } = capacity;
  const runTime = runTimeOf(batch, shape, speed, now);
  const medianSeconds = Math.min(runTime.medianSeconds, shape.savesState ? WORTHWHILE_SECONDS * speed : Infinity);
  const prospects = new Prospects([...byRoom.values()], { ...runTime, medianSeconds });
  const opening = prospects.bestOpening(now, Math.max(jobsBefore(pool, batch.record, capacity, now), queued));
  // The only way to learn the run time is to run some, so the best room always takes them.
  if (runTime.basis === "assumed" && batch.record.counts.active === 0)
    opening.tolerance = Math.max(
      opening.tolerance,
      (1 + HARMLESS) * (prospects.choicesAt(now).find(({ free }) => free >= 0.5)?.cost ?? 0),
    );
  const waitedMs = now - (batch.record.memo.waitingSince ?? batch.record.submittedAt);
  const verdict = {
    madeAt: now,
    finished,
    queued,
    capacity,
    prospects,
    usualSeconds: runTime.medianSeconds / speed,
    opening,
    waitedMs,
  };
  pool.knowledge.verdicts.set(lane, verdict);
  return verdict;
}

/** The work that fair share lets be done before the last of this user's, in jobs of this batch. */
function jobsBefore(pool: Pool, batch: BatchRecord, capacity: Capacity, now: Instant): number {
  const work = queuedWorkByUser(pool, capacity, now);
  return (
    [...work.values()].reduce((sum, seconds) => sum + Math.min(seconds, work.get(batch.owner) ?? 0), 0) /
    roughSecondsOf(batch, capacity.speed)
  );
}
