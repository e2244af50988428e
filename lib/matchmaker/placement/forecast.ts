// When a batch will finish: its future is played out several times, roughly, with different luck.

import TinyQueue from "tinyqueue";
import { type Instant, SLOT_MS } from "@/lib/model";
import { endOfSlot } from "./outlook";
import { type RoomSlots, StartEstimates } from "./start-estimates";
import { drawNormal, meanSecondsOf, type RunTime } from "./run-time";

const RUNS = 30;
/** Large batches and pools are played in parcels of jobs, so that a forecast takes milliseconds at any size. */
const MOST_AT_ONCE = 400;
const MOST_PARCELS = 1_200;
const HORIZON_MS = 60 * 24 * 3_600_000;

/** For what the runs leave out, such as work that has yet to be submitted. Fitted on simulated campuses. */
const MARGIN = 0.2;

export interface Situation {
  now: Instant;
  batchId: number;
  startEstimates: StartEstimates;
  /** Whether placement holds jobs back from poor gaps, and whether an eviction loses their work. */
  waitsForSafeMachines: boolean;
  losesWork: boolean;
  /** The batch's jobs, and as many as the user's earlier work amounts to. */
  waiting: number;
  running: { roomSlots: RoomSlots; seconds: number }[];
  /** Each other user's unfinished work, in seconds of a slot. */
  competingSeconds: number[];
  /** What the limits on the user and on licences allow. */
  mostAtOnce: number;
  /** From a job's turn until it runs. */
  startSeconds: number;
}

/** It finishes between the first and the last four times in five. */
export interface FinishRange {
  earliest: Instant;
  likely: Instant;
  latest: Instant;
}

/** Undefined if it might well take more than 60 days. */
export function forecastFinish(situation: Situation, random: () => number): FinishRange | undefined {
  const tolerances = new Map<string, number>();
  const ends = Array.from({ length: RUNS }, (_, run) =>
    new Run(situation, tolerances, random, (run + 0.5) / RUNS).play(),
  ).sort((one, other) => one - other);
  const [earliest = 0, likely = 0, latest = 0] = [0.1, 0.5, 0.9].map((part) =>
    Math.round(ends[Math.round(part * (RUNS - 1))] ?? 0),
  );
  const widened = (at: Instant, by: number): Instant => Math.round(at + by * (at - situation.now));
  return latest < Infinity
    ? { earliest: widened(earliest, -MARGIN), likely, latest: widened(latest, MARGIN) }
    : undefined;
}

interface Ending {
  at: Instant;
  roomSlots: RoomSlots;
  count: number;
  isOwn: boolean;
  /** Jobs that go back to the queue. */
  evicted: number;
}

class Run {
  private now: Instant;
  private waiting: number;
  private running = 0;
  private servedSeconds = 0;
  private readonly used = new Map<RoomSlots, number>();
  private readonly endings = new TinyQueue<Ending>([], (one, other) => one.at - other.at);
  private readonly runTime: RunTime;
  private readonly width: number;
  private readonly depth: number;
  /** What work that has yet to be submitted will leave. */
  private readonly leftByNewcomers: number;

  /** `luck`, from 0 to 1, spreads the runs evenly over what is not known of the run time. */
  constructor(
    private readonly situation: Situation,
    private readonly tolerances: Map<string, number>,
    private readonly random: () => number,
    luck: number,
  ) {
    const { now, waiting, startEstimates, mostAtOnce } = situation;
    const { runTime, roomSlots } = startEstimates;
    const score = Math.log(luck / (1 - luck)) / 1.702;
    this.runTime = {
      ...runTime,
      medianSeconds: runTime.medianSeconds * Math.exp(score * Math.hypot(runTime.doubt, 0.05)),
    };
    this.now = now;
    this.waiting = waiting;
    const total = roomSlots.reduce((sum, { count }) => sum + count, 0);
    this.width = Math.ceil(Math.min(total, waiting || 1, mostAtOnce) / MOST_AT_ONCE);
    this.depth = Math.ceil(waiting / this.width / MOST_PARCELS);
    this.leftByNewcomers = situation.competingSeconds.length > 0 ? 1 - 0.5 * random() : 1;
  }

  play(): Instant {
    const { now, running, startEstimates, batchId: own } = this.situation;
    for (const roomSlots of startEstimates.roomSlots)
      for (const { batchId, count, endsAt } of roomSlots.occupants)
        if (batchId !== own) this.occupy({ at: endsAt, roomSlots, count, isOwn: false, evicted: 0 });
    for (const { roomSlots, seconds } of running)
      this.start(roomSlots, 1, this.drawSeconds(seconds * roomSlots.speed) / roomSlots.speed - seconds);
    for (this.fill(); this.waiting + this.running > 0; this.fill()) {
      const next = Math.min(this.endings.peek()?.at ?? Infinity, this.waiting > 0 ? endOfSlot(this.now) : Infinity);
      if (next > now + HORIZON_MS) return Infinity;
      this.servedSeconds += (this.running * (next - this.now)) / 1000;
      this.now = next;
      for (let ending = this.endings.peek(); ending && ending.at <= next; ending = this.endings.peek())
        this.release(ending);
    }
    return this.now;
  }

  private fill(): void {
    if (this.waiting <= 0) return;
    const { startEstimates, competingSeconds, mostAtOnce, waitsForSafeMachines, startSeconds, now } = this.situation;
    const at = Math.max(endOfSlot(this.now) - SLOT_MS, now);
    if (startEstimates.roomSlots.every(({ outlook }) => outlook.isClosedAt(at))) return;
    // Under fair share, each rival gets as much as this user until its work runs out.
    const rivals = competingSeconds.filter((seconds) => seconds > this.servedSeconds).length;
    const tolerance = waitsForSafeMachines
      ? this.toleranceAt(at, this.waiting * (1 + rivals) + this.running)
      : Infinity;
    const fit = startEstimates
      .choicesAt(at)
      .filter(({ cost }) => cost <= tolerance)
      .map(({ roomSlots }) => ({ roomSlots, idle: roomSlots.count * roomSlots.outlook.visitsAt(at).idleShare }));
    const share = (fit.reduce((sum, { idle }) => sum + idle, 0) * this.leftByNewcomers) / (1 + rivals);
    const most = Math.min(Math.ceil(share), mostAtOnce);
    for (const { roomSlots, idle } of fit)
      while (this.waiting > 0 && this.running < most && (this.used.get(roomSlots) ?? 0) + 0.5 <= idle) {
        const count = Math.min(this.width, this.waiting);
        const depth = Math.min(this.depth, Math.floor(this.waiting / most / 2));
        if (depth > 1) this.startSeveral(roomSlots, count, depth);
        else this.start(roomSlots, count, startSeconds + this.drawSeconds(0) / roomSlots.speed);
        this.waiting -= count * Math.max(depth, 1);
      }
  }

  private start(roomSlots: RoomSlots, count: number, seconds: number): void {
    const end = this.now + seconds * 1000;
    const at = this.situation.losesWork
      ? roomSlots.outlook.drawArrival(this.now, end, this.random())
      : this.endIfSaved(roomSlots, end);
    this.occupy({ at, roomSlots, count, isOwn: true, evicted: at < end ? count : 0 });
  }

  /** Only a closure holds up a job that keeps its work. It is taken to wait for the end of that, or to start again if that loses less. */
  private endIfSaved({ outlook }: RoomSlots, end: Instant): Instant {
    const closure = outlook.nextClosure(this.now, end);
    if (!closure) return end;
    const closedMs = closure.to - closure.from;
    return closedMs < closure.from - this.now ? end + closedMs : closure.from;
  }

  /** Jobs one after the other, until somebody comes. */
  private startSeveral(roomSlots: RoomSlots, count: number, depth: number): void {
    const eachMs = (meanSecondsOf(this.runTime) / roomSlots.speed + this.situation.startSeconds) * 1000;
    const at = roomSlots.outlook.drawArrival(this.now, this.now + depth * eachMs, this.random());
    this.occupy({
      at,
      roomSlots,
      count,
      isOwn: true,
      evicted: count * (depth - Math.floor((at - this.now) / eachMs + 1e-3)),
    });
  }

  /** At speed 1, for a job that has already run for `least`. */
  private drawSeconds(least: number): number {
    const { medianSeconds, spread } = this.runTime;
    for (let tries = 0; tries < 20; tries++) {
      const seconds = medianSeconds * Math.exp(spread * drawNormal(this.random));
      if (seconds > least) return seconds;
    }
    return least * (1 + spread * this.random());
  }

  private occupy(ending: Ending): void {
    this.endings.push(ending);
    this.used.set(ending.roomSlots, (this.used.get(ending.roomSlots) ?? 0) + ending.count);
    if (ending.isOwn) this.running += ending.count;
  }

  private release({ roomSlots, count, isOwn, evicted }: Ending): void {
    this.endings.pop();
    this.used.set(roomSlots, (this.used.get(roomSlots) ?? 0) - count);
    if (isOwn) this.running -= count;
    this.waiting += evicted;
  }

  /** The runs share these, so the number of jobs is rounded. */
  private toleranceAt(at: Instant, jobs: number): number {
    const rounded = 1.5 ** Math.round(Math.log(jobs) / Math.log(1.5));
    const tolerance =
      this.tolerances.get(`${at} ${rounded}`) ?? this.situation.startEstimates.bestOpening(at, rounded).tolerance;
    this.tolerances.set(`${at} ${rounded}`, tolerance);
    return tolerance;
  }
}
