import { EventEmitter } from "node:events";
import { type Effect, isEmpty, onMatch, type Pool } from "@/lib/engine";
import { type Changes, type Instant, isRefusal, Refusal } from "@/lib/model";

export type Command<Result> = (pool: Pool, now: Instant) => Result;

const MOST_WAITING = 10_000;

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
    if (this.broken) throw new Refusal("busy", "The portal is stopping. Try again in a moment.");
    try {
      const result = command(this.pool, Date.now());
      this.wake();
      return result;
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
    this.wanted = false;
    onMatch(this.pool, {}, Date.now());
    const { changes, effects } = this.pool.journal.drain();
    const waiting = this.waiting;
    this.waiting = [];
    if (!isEmpty(changes)) {
      const start = performance.now();
      await this.commit(changes);
      this.emit("committed", changes, (performance.now() - start) / 1000);
    }
    for (const effect of effects) this.emit("effect", effect);
    for (const resolve of waiting) resolve();
    this.running = false;
    if (this.wanted || this.pool.matchmaker.unfinished) this.wake();
  }

  private fail(error: unknown): void {
    this.broken = true;
    this.emit("failed", error);
  }
}
