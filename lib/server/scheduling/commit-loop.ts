import { EventEmitter } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { type Effect, isEmpty, onMatch, type Pool, settle } from "@/lib/engine";
import { USUAL_BUDGET } from "@/lib/matchmaker";
import { type Changes, type Instant, isRefusal, Refusal } from "@/lib/model";

export type Command<Result> = (pool: Pool, now: Instant) => Result;

const MOST_WAITING = 10_000;
const DEFERRED_COMMIT_MS = 100;
const BETWEEN_PASSES_MS = 10;
/** Jobs end as fast as they start, so this keeps every commit short, and with it the wait of requests in a pool that is overloaded. */
const MOST_STARTS_PER_COMMIT = 64;
/** A commit with so many jobs shows a busy pool. */
const MANY_JOBS = 20;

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
  private starts = 0;
  private queries = 0;
  private deferredCommit: NodeJS.Timeout | undefined;

  constructor(
    readonly pool: Pool,
    private readonly commit: (changes: Changes) => Promise<void>,
  ) {
    super();
    // Many services listen for commits, each once. Node would warn of a leak at the eleventh.
    this.setMaxListeners(30);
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
    this.deferredCommit ??= setTimeout(() => this.wake(), DEFERRED_COMMIT_MS).unref();
  }

  /** Starts no job for a moment, so that more urgent work gets the thread. */
  deferMatching(ms: number): void {
    this.matchesFrom = performance.now() + ms;
  }

  /** A busy pool holds its next commit back for such queries, which would else find the embedded database never free. */
  async giveWayTo<Result>(query: Promise<Result>): Promise<Result> {
    this.queries++;
    return query.finally(() => this.queries--);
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
    clearTimeout(this.deferredCommit);
    this.wanted = false;
    this.deferredCommit = undefined;
    if (!this.match()) settle(this.pool, Date.now());
    const { changes, effects } = this.pool.journal.drain();
    const waiting = this.waiting;
    this.waiting = [];
    this.starts = 0;
    const seconds = isEmpty(changes) ? undefined : await this.commitWhileMatching(changes);
    if (seconds !== undefined) this.emit("committed", changes, seconds);
    for (const effect of effects) this.emit("effect", effect);
    for (const resolve of waiting) resolve();
    if (seconds && changes.jobs.length >= MANY_JOBS) await this.rest(seconds * 1000);
    this.running = false;
    if (this.wanted || (this.mayMatch && this.pool.matchmaker.unfinished)) this.wake();
  }

  private async rest(mostMs: number): Promise<void> {
    for (const end = performance.now() + mostMs; this.queries > 0 && performance.now() < end;) await sleep(1);
  }

  private get mayMatch(): boolean {
    return !this.broken && performance.now() >= this.matchesFrom;
  }

  private match(): boolean {
    if (!this.mayMatch) return false;
    if (this.starts >= MOST_STARTS_PER_COMMIT) {
      this.wanted = true;
      return false;
    }
    const budget = { ...USUAL_BUDGET, placements: MOST_STARTS_PER_COMMIT - this.starts };
    this.starts += onMatch(this.pool, { budget }, Date.now());
    return true;
  }

  /** Gives its seconds. Meanwhile this thread has time to fill the cores that the next commit will hand out. */
  private async commitWhileMatching(changes: Changes): Promise<number> {
    const start = performance.now();
    const passes = setInterval(() => {
      const isDue = this.wanted || this.pool.matchmaker.unfinished;
      try {
        if (isDue && this.match()) this.wanted = true;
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
