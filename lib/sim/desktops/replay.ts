// Plays rooms, their visitors and a list of batches through the real engine. The engine learns of each only as it happens.

import { ClassAd } from "@/lib/classad";
import * as engine from "@/lib/engine";
import { calendarOf, endOfSlot, type RoomPlan } from "@/lib/matchmaker";
import {
  type BatchRecord,
  type Changes,
  energyOf,
  frozenSecondsIn,
  type HabitsRecord,
  type Instant,
  isRefusal,
  jobAd,
  type LedgerEntry,
  openJobsIn,
  type PoolRules,
  seededRandom,
  type ShareRecord,
  SLOT_MS,
  type Span,
  type Timetable,
} from "@/lib/model";
import { EventSimulator, type HelloFacts, simulatedTemplate } from "../event-simulator";
import { Desktop } from "./desktop";
import { Forecaster } from "./forecaster";
import { allKnowingOf } from "./all-knowing";
import { SimulatedSnapshots } from "./snapshots";

const TICK_MS = { queued: 120_000, quiet: 300_000 };

export interface StageRoom {
  change: engine.RoomChange;
  /** What the scheduler is told, and what it has already learned. */
  timetable: Timetable;
  habits?: HabitsRecord;
  /** What really happens. */
  reboots: Instant[];
  machines: { facts: HelloFacts; visits: Span[] }[];
}

export interface StageBatch {
  at: Instant;
  owner: string;
  /** Submit keys. */
  settings: Parameters<typeof simulatedTemplate>[0];
  /** For each job, on a machine of speed 1. */
  seconds: number[];
}

export interface Stage {
  /** The time from `start` to `from` is only for learning, and is not counted. */
  start: Instant;
  from: Instant;
  to: Instant;
  rules: Partial<PoolRules>;
  shares?: ShareRecord[];
  rooms: StageRoom[];
  batches: StageBatch[];
}

export interface ReplayOptions {
  /** `all-knowing` sees when each PC will next be wanted, and how long the jobs take. */
  placement: PoolRules["placement"] | "all-knowing";
  /** Asks for each batch's finish time at its submission, and when half of it is done. */
  forecasts?: boolean;
}

export interface ReplayReport {
  jobs: number;
  /** When the period ended. Each counts in the turnaround as if it had finished then. */
  unfinishedJobs: number;
  evictions: number;
  usefulCoreHours: number;
  /** Work that was thrown away, and the time that snapshots took. */
  wastedCoreHours: number;
  /** The part of that which went on saving and restoring. */
  snapshotCoreHours: number;
  kWh: number;
  /** Null if no job finished. */
  kWhPerJob: number | null;
  meanTurnaroundSeconds: number;
  forecasts?: ForecastCheck[];
}

export interface ForecastCheck {
  when: "submitted" | "halfway";
  /** The range's ends, as parts of the time that was really left. It held if 1 is between them. */
  earliest: number;
  latest: number;
}

export function replay(stage: Stage, options: ReplayOptions): ReplayReport {
  return new Replay(stage, options).run();
}

class Replay {
  private readonly world: EventSimulator;
  private readonly desktops = new Map<string, Desktop>();
  private readonly batches = new Map<number, StageBatch & { record: BatchRecord; ad?: ClassAd }>();
  private readonly forecaster: Forecaster | undefined;
  private readonly snapshots: SimulatedSnapshots;
  private readonly sums = {
    finished: 0,
    evictions: 0,
    usefulCoreHours: 0,
    wastedCoreHours: 0,
    kWh: 0,
    turnaroundSeconds: 0,
  };

  constructor(
    private readonly stage: Stage,
    { placement, forecasts }: ReplayOptions,
  ) {
    const world = (this.world = new EventSimulator(stage.start, seededRandom("replay"), {
      runSeconds: (attempt, order) =>
        (this.batches.get(attempt.record.batchId)?.seconds[attempt.record.index] ?? 0) / attempt.machine.speed +
        (order?.snapshots ? this.snapshots.begin(attempt, order.snapshots) : 0),
      onOrder: (machine, order) =>
        order.type === "wake" ? this.desktops.get(order.adapter.mac)?.wake() : this.desktops.get(machine)?.obey(order),
      onCommit: (changes) => this.count(changes),
    }));
    this.snapshots = new SimulatedSnapshots(world);
    engine.onSetRules(world.pool, { ...stage.rules, placement: placement === "blind" ? "blind" : "aware" }, world.now);
    for (const { user, factor, group, maxCores } of stage.shares ?? [])
      engine.onSetShare(world.pool, { user, factor, group, maxCores }, world.now);
    this.forecaster = forecasts ? new Forecaster(world) : undefined;
    for (const room of stage.rooms) this.addRoom(room);
    for (const batch of stage.batches) world.at(batch.at, () => this.submit(batch));
    if (placement === "all-knowing")
      world.pool.knowledge.allKnowing = allKnowingOf(world.pool, stage.rooms, this.desktops, this.batches);
    world.at(stage.from, () => world.pool.ledger.take());
    this.tick();
  }

  run(): ReplayReport {
    const { world, stage, sums } = this;
    world.run(() => world.now >= stage.to);
    this.addEnergy(world.pool.ledger.take());
    const jobs = stage.batches.reduce((sum, { seconds }) => sum + seconds.length, 0);
    const openSeconds = [...world.pool.batches.values()].reduce(
      (sum, { record }) => sum + (openJobsIn(record.counts) * (world.now - record.submittedAt)) / 1000,
      0,
    );
    const { finished, turnaroundSeconds, ...rest } = sums;
    return {
      jobs,
      unfinishedJobs: jobs - finished,
      ...rest,
      wastedCoreHours: sums.wastedCoreHours + this.snapshots.coreHours,
      snapshotCoreHours: this.snapshots.coreHours,
      kWhPerJob: finished > 0 ? sums.kWh / finished : null,
      meanTurnaroundSeconds: (turnaroundSeconds + openSeconds) / Math.max(jobs, 1),
      forecasts: this.forecaster?.checks(),
    };
  }

  private addRoom({ change, timetable: { closures, ...timetable }, habits, reboots, machines }: StageRoom): void {
    const { world } = this;
    if (habits) world.pool.knowledge.habits.set(change.name, structuredClone(habits));
    world.addRoom(
      change,
      machines.map(({ facts }) => facts),
    );
    engine.onSetTimetable(world.pool, { name: change.name, ...timetable });
    if (closures.length > 0) engine.onSetClosures(world.pool, { name: change.name, closures }, world.now);
    for (const { facts, visits } of machines)
      this.desktops.set(facts.name, new Desktop(world, facts, visits, (attempt) => this.adOf(attempt), this.snapshots));
    for (const at of reboots)
      world.at(at, () => machines.forEach(({ facts }) => this.desktops.get(facts.name)?.reboot()));
  }

  private submit(batch: StageBatch): void {
    const { world } = this;
    const template = simulatedTemplate(batch.settings, batch.seconds.length);
    let record: BatchRecord;
    try {
      record = engine.onSubmit(world.pool, { owner: batch.owner, template, files: [] }, world.now);
    } catch (error) {
      // A changed room may no longer allow a gang. Its jobs stay unfinished.
      if (isRefusal(error)) return;
      throw error;
    }
    this.batches.set(record.id, { ...batch, record });
    this.forecaster?.ask(record, "submitted");
    world.at(world.now + engine.RECONSIDER_MS, () => engine.onTick(world.pool, world.now));
  }

  /** A batch's jobs are all alike to a policy. */
  private adOf({ job }: engine.Attempt): ClassAd {
    const build = (): ClassAd =>
      jobAd({ batch: job.batch.record, settings: engine.revisionOf(job).plan.job(0), record: job.record });
    const batch = this.batches.get(job.record.batchId);
    return batch ? (batch.ad ??= build()) : build();
  }

  private tick(): void {
    const { world } = this;
    engine.onTick(world.pool, world.now);
    const stepMs = world.pool.matchmaker.queue.byOwner.size > 0 ? TICK_MS.queued : TICK_MS.quiet;
    world.at(world.now + stepMs - (world.now % stepMs), () => this.tick());
  }

  private count({ attempts, batches, ledger }: Changes): void {
    const { sums } = this;
    for (const record of attempts) {
      const { batchId, state, nodes, startedAt, endedAt, lostSeconds, freezes } = record;
      for (const { machine } of nodes) this.desktops.get(machine)?.planReview();
      if (endedAt === null || startedAt === null) continue;
      const otherMs = 1000 * (this.snapshots.end(record) - frozenSecondsIn(freezes, endedAt));
      const cores = nodes.reduce((sum, { resources }) => sum + resources.cpus, 0);
      sums.wastedCoreHours += (cores * (lostSeconds ?? 0)) / 3600;
      if (state === "evicted" || state === "lost") sums.evictions++;
      if (state !== "finished") continue;
      sums.finished++;
      sums.usefulCoreHours += (cores * (endedAt - startedAt + otherMs)) / 3_600_000;
      sums.turnaroundSeconds += (endedAt - (this.batches.get(batchId)?.at ?? 0)) / 1000;
    }
    for (const batch of batches) if (batch.counts.succeeded >= batch.size / 2) this.forecaster?.ask(batch, "halfway");
    if (this.world.now > this.stage.from) this.addEnergy(ledger);
  }

  private addEnergy(entries: LedgerEntry[]): void {
    for (const entry of entries)
      this.sums.kWh += energyOf(entry, this.world.pool.rooms.get(entry.room)?.energy ?? {}).kWh;
  }
}

/** Each day's moment at so many minutes past midnight, to the quarter-hour. */
export function rebootsIn(room: RoomPlan, { from, to }: Span): Instant[] {
  const start = endOfSlot(from);
  return calendarOf(room, start, Math.ceil((to - start) / SLOT_MS)).flatMap(({ stop }, slot) =>
    stop === "reboot" ? start + slot * SLOT_MS : [],
  );
}

/** Sorts visits, and joins those that overlap. */
export function joinVisits(visits: Span[]): Span[] {
  const joined: Span[] = [];
  for (const visit of visits.toSorted((one, other) => one.from - other.from)) {
    const last = joined.at(-1);
    if (last && visit.from <= last.to) last.to = Math.max(last.to, visit.to);
    else joined.push({ ...visit });
  }
  return joined;
}
