import { checkInvariants, type Effect, loadPool, onMatch, type Pool, type PoolSettings } from "@/lib/engine";
import type { Budget } from "@/lib/matchmaker";
import type { Changes, Instant } from "@/lib/model";
import { checkBackfillDelaysNothing, checkGangPlacement } from "./gang-oracle";
import { insist } from "./insist";
import { MemoryDatabase } from "./memory-database";
import { checkNothingCanStart, checkPlacement } from "./oracle";

interface Commit {
  changes: Changes;
  effects: Effect[];
  replies: (() => void)[];
}

/** The real engine under a commit loop whose steps the simulation takes one by one, so that it can crash between them. */
export class VirtualPortal {
  readonly database = new MemoryDatabase();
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
    for (const reply of commit.replies) reply();
    return commit.effects;
  }

  /** A commit in flight may have reached the disk. Either way, nobody hears of it. */
  crash(commitLanded: boolean, now: Instant): void {
    if (this.inFlight && commitLanded) this.database.commit(this.inFlight.changes);
    this.inFlight = undefined;
    this.replies = [];
    this.pool = loadPool(this.database.load(), this.settings, now);
  }

  /** To be called when everything is committed. */
  checkReload(now: Instant): void {
    const reloaded = loadPool(this.database.load(), this.settings, now);
    checkInvariants(reloaded);
    insist(lasting(reloaded) === lasting(this.pool), "a reload does not reproduce the state");
  }
}

/** All of a pool's state but its links, in a fixed order. */
function lasting(pool: Pool): string {
  const batches = [...pool.batches.values()];
  const parts = [
    pool.lastBatchId,
    ...pool.rooms.values(),
    ...pool.enrolments.values(),
    ...pool.keyedBatches.keys(),
    pool.rules,
    ...pool.matchmaker.shares.records.values(),
    ...[...pool.workflows.values()].map(({ record, nodes, files }) => [
      record,
      nodes.map((node) => [node.record, node.batch?.id]),
      [...files],
    ]),
    ...[...pool.machines.values()].map(({ record, free }) => [record, free]),
    ...batches.map(({ record, rowless }) => [record, rowless.ranges()]),
    ...batches.flatMap(({ jobs }) => [...jobs.values()].map(({ record }) => record)),
    ...[...pool.attempts.values()].map(({ record }) => record),
  ];
  return parts
    .map((part) => JSON.stringify(part))
    .sort()
    .join("\n");
}
