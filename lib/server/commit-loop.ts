import { EventEmitter } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { advanceWorkflows, type Effect, isEmpty, onMatch, type Pool } from "@/lib/engine";
import { USUAL_BUDGET } from "@/lib/matchmaker";
import { type Changes, type Instant, isRefusal, Refusal } from "@/lib/model";

export type Command<Result> = (pool: Pool, now: Instant) => Result;

const MOST_WAITING = 10_000;
/** Writing this many orders holds the thread for some tens of milliseconds. */
const BUDGET = { ...USUAL_BUDGET, placements: 100 };
const UNHURRIED_MS = 50;
const BETWEEN_PASSES_MS = 20;
/** So that one commit, which all queries wait for, stays short. */
const MOST_ORDERS_AHEAD = 1_000;
/** A commit with so many jobs shows a busy pool. */
const MANY_JOBS = 50;
/** A busy pool rests after each commit for this part of its time, or queries would find the embedded database never free. */
const REST_SHARE = 0.25;

interface Events {
  committed: [changes: Changes, seconds: number];
  effect: [effect: Effect];
  /** Memory and the database may now differ. There is no undoing that: the portal must stop, and load afresh. */
  failed: [error: unknown];
}

/**
 * The one writer. Commands run at once, in memory. One commit is in flight, whatever happens meanwhile forms the
 * next, and nobody hears of a change until its commit has ended.
 */
export class CommitLoop extends EventEmitter<Events> {
  private waiting: (() => void)[] = [];
  private wanted = false;
  private running = false;
  private broken = false;
  private matchesFrom = 0;
  private unhurried: NodeJS.Timeout | undefined;

  constructor(
    readonly pool: Pool,
    private readonly commit: (changes: Changes) => Promise<void>,
  ) {
    super();
  }

  /** Resolves once the command's changes are durable. */
  async run<Result>(command: Command<Result>): Promise<Result> {
    if (this.waiting.length >= MOST_WAITING) throw new Refusal("busy", "The portal is busy. Try again in a moment.");
    const result = this.post(command);
    await new Promise<void>((resolve) => this.waiting.push(resolve));
    return result;
  }

  /** For commands that nobody waits for, or that answer through effects. */
  post<Result>(command: Command<Result>): Result {
    const result = this.apply(command);
    this.wake();
    return result;
  }

  /** For news that nothing waits for. A commit of its own would hold up the result that follows a short job's start. */
  mention(command: Command<void>): void {
    this.apply(command);
    this.unhurried ??= setTimeout(() => this.wake(), UNHURRIED_MS).unref();
  }

  /** Starts no job for a moment, so that more urgent work gets the thread. */
  deferMatching(ms: number): void {
    this.matchesFrom = performance.now() + ms;
  }

  private apply<Result>(command: Command<Result>): Result {
    if (this.broken) throw new Refusal("busy", "The portal is stopping. Try again in a moment.");
    try {
      return command(this.pool, Date.now());
    } catch (error) {
      if (!isRefusal(error)) this.fail(error);
      throw error;
    }
  }

  private wake(): void {
    this.wanted = true;
    if (this.running) return;
    this.running = true;
    // After the messages that have already arrived, so that they share the commit.
    setImmediate(() => void this.cycle().catch((error: unknown) => this.fail(error)));
  }

  private async cycle(): Promise<void> {
    if (this.broken) return;
    clearTimeout(this.unhurried);
    [this.wanted, this.unhurried] = [false, undefined];
    // A node must be committed with the end of its batch, which matching sees to as well.
    if (!this.match()) advanceWorkflows(this.pool, Date.now());
    const { changes, effects } = this.pool.journal.drain();
    const waiting = this.waiting;
    this.waiting = [];
    const seconds = isEmpty(changes) ? undefined : await this.commitWhileMatching(changes);
    const rest = seconds && changes.jobs.length >= MANY_JOBS ? sleep(REST_SHARE * seconds * 1000) : undefined;
    if (seconds !== undefined) this.emit("committed", changes, seconds);
    for (const effect of effects) this.emit("effect", effect);
    for (const resolve of waiting) resolve();
    if (rest) await rest;
    this.running = false;
    if (this.wanted || (this.mayMatch && this.pool.matchmaker.unfinished)) this.wake();
  }

  private get mayMatch(): boolean {
    return !this.broken && performance.now() >= this.matchesFrom;
  }

  private match(): boolean {
    if (!this.mayMatch) return false;
    onMatch(this.pool, { budget: BUDGET }, Date.now());
    return true;
  }

  /** Gives its seconds. Meanwhile this thread has time to fill the cores that the next commit will hand out. */
  private async commitWhileMatching(changes: Changes): Promise<number> {
    const start = performance.now();
    const passes = setInterval(() => {
      const isDue = this.wanted || this.pool.matchmaker.unfinished;
      try {
        if (isDue && this.pool.journal.effects.length < MOST_ORDERS_AHEAD && this.match()) this.wanted = true;
      } catch (error) {
        this.fail(error);
      }
    }, BETWEEN_PASSES_MS);
    await this.commit(changes).finally(() => clearInterval(passes));
    return (performance.now() - start) / 1000;
  }

  private fail(error: unknown): void {
    this.broken = true;
    this.emit("failed", error);
  }
}
