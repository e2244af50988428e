import { type Effect, loadPool, onMatch, type Pool, type PoolSettings } from "@/lib/engine";
import type { Budget } from "@/lib/matchmaker";
import type { Changes, Instant } from "@/lib/model";
import { BuildWatcher } from "./build-watcher";
import { checkBackfillDelaysNothing, checkGangPlacement } from "./gang-oracle";
import { MemoryDatabase } from "./memory-database";
import { checkNothingCanStart, checkPlacement } from "./oracle";
import { checkReload } from "./reload";

interface Commit {
  changes: Changes;
  effects: Effect[];
  replies: (() => void)[];
}

/** The real engine under a commit loop whose steps the simulation takes one by one, so that it can crash between them. */
export class VirtualPortal {
  readonly database = new MemoryDatabase();
  readonly builds = new BuildWatcher(this);
  pool: Pool;
  private replies: (() => void)[] = [];
  private inFlight: Commit | undefined;

  constructor(private readonly settings: PoolSettings) {
    this.pool = loadPool(this.database.load(), settings, 0);
  }

  /** Runs once what has been done so far is committed, and never if the portal crashes first. */
  afterCommit(reply: () => void): void {
    this.replies.push(reply);
  }

  beginCommit(budget: Budget, now: Instant): void {
    if (this.inFlight) return;
    const context = this.pool.contextAt(now);
    onMatch(
      this.pool,
      {
        budget,
        observe: (placement) =>
          "nodes" in placement
            ? checkGangPlacement(this.pool, placement, context)
            : checkPlacement(this.pool, placement, context),
      },
      now,
    );
    checkBackfillDelaysNothing(this.pool, context);
    if (!this.pool.matchmaker.unfinished) checkNothingCanStart(this.pool, context);
    this.inFlight = { ...this.pool.journal.drain(), replies: this.replies };
    this.replies = [];
  }

  finishCommit(): Effect[] {
    const commit = this.inFlight;
    if (!commit) return [];
    this.inFlight = undefined;
    this.database.commit(commit.changes);
    this.builds.noteCommit(commit.changes);
    for (const reply of commit.replies) reply();
    return commit.effects;
  }

  /** A commit in flight may have reached the disk. Either way, nobody hears of it. */
  crash(commitLanded: boolean, now: Instant): void {
    if (this.inFlight && commitLanded) this.database.commit(this.inFlight.changes);
    this.inFlight = undefined;
    this.replies = [];
    this.pool = loadPool(this.database.load(), this.settings, now);
    this.builds.restart();
  }

  checkReload(now: Instant): void {
    checkReload(this.pool, this.database, now);
  }
}
