import type { LimitFunction } from "p-limit";
import { onForgetBatches } from "@/lib/engine";
import { type Instant, Refusal } from "@/lib/model";
import type { PurgeGroup, Store } from "@/lib/store";
import type { Services } from "../services";

/** Few enough that a commit which waits behind one piece is not held up for long. */
const ROWS_PER_PIECE = 2_000;
const BATCHES_PER_PIECE = 100;
const DAY_MS = 24 * 3_600_000;
/** In place of a time before which a batch must have finished. Even one that is kept is then deleted. */
const ON_REQUEST = Infinity;

type Parts = Pick<Services, "store" | "loop" | "pendingWork">;

/** Deletes finished batches and spare uploads, on request or when they are old. The collector then frees their files. */
export class Purger {
  constructor(
    private readonly parts: Parts,
    private readonly inTurn: LimitFunction,
  ) {}

  /** Gives the ids of the batches that have gone. */
  async purge(batchId: number): Promise<number[]> {
    const group = await this.parts.store.purgeGroupOf(batchId);
    if (group.neededBy !== undefined)
      throw new Refusal(
        "conflict",
        `MATLAB run ${group.neededBy} uses what batch ${batchId} compiled. Purge that run first.`,
      );
    const purged = await this.purgeFinished([batchId], ON_REQUEST);
    if (purged.length === 0)
      throw new Refusal(
        "conflict",
        `Batch ${batchId}, or a stage of its MATLAB run, has not finished. Wait for it, or cancel it with gleaner rm.`,
      );
    return purged;
  }

  async dropUploads(which: Parameters<Store["dropSpareUploads"]>[0]): Promise<number> {
    for (let total = 0; ;) {
      const dropped = await this.inTurn(() => this.parts.store.dropSpareUploads(which, 10 * ROWS_PER_PIECE));
      total += dropped;
      if (dropped < 10 * ROWS_PER_PIECE) return total;
    }
  }

  /** Deletes what the pool's rules no longer keep, and says how many batches that was. */
  async applyRetention(now: Instant): Promise<number> {
    const { store, loop } = this.parts;
    const { historyDays, uploadDays } = loop.pool.rules;
    const before = historyDays === null ? 0 : now - historyDays * DAY_MS;
    let batches = 0;
    for (let ids = await store.finishedBefore(before, undefined, BATCHES_PER_PIECE); ids.length > 0;) {
      batches += (await this.purgeFinished(ids, before)).length;
      ids = await store.finishedBefore(before, ids.at(-1), BATCHES_PER_PIECE);
    }
    if (uploadDays === null) return batches;
    await this.dropUploads({ before: now - uploadDays * DAY_MS });
    await store.deleteDraftsBefore(now - uploadDays * DAY_MS);
    return batches;
  }

  /** How many batches would be deleted now if history were kept for so many days. It looks at no more than `most`. */
  async countDue(days: number, most: number, now: Instant): Promise<{ batches: number; hasMore: boolean }> {
    const before = now - days * DAY_MS;
    const ids = await this.parts.store.finishedBefore(before, undefined, most + 1);
    const groups = await this.dueAmong(ids.slice(0, most), before);
    return { batches: new Set(groups.flatMap(({ batchIds }) => batchIds)).size, hasMore: ids.length > most };
  }

  /** Carries on with what an earlier portal left. */
  resume(): Promise<void> {
    return this.inTurn(() => this.deleteMarked());
  }

  private purgeFinished(ids: number[], before: Instant): Promise<number[]> {
    const { store, loop, pendingWork } = this.parts;
    return this.inTurn(async () => {
      const hidden = new Set((await this.dueAmong(ids, before)).flatMap(({ batchIds }) => batchIds));
      if (hidden.size === 0) return [];
      const purged = new Set<number>();
      try {
        await store.hideBatches([...hidden]);
        // A rerun that found one of them before it was hidden shows now.
        await pendingWork.settled();
        const groups = (await this.dueAmong(ids, before)).filter(({ batchIds }) =>
          batchIds.every((id) => hidden.has(id)),
        );
        for (const id of groups.flatMap(({ batchIds }) => batchIds)) purged.add(id);
        await store.markPurged({ batchIds: [...purged], runIds: groups.flatMap(({ runIds }) => runIds) });
        loop.post((pool) => onForgetBatches(pool, purged));
      } finally {
        await this.deleteMarked();
      }
      return [...purged].sort((one, other) => one - other);
    });
  }

  private async dueAmong(ids: number[], before: Instant): Promise<PurgeGroup[]> {
    const { store } = this.parts;
    const groups: PurgeGroup[] = [];
    for (const id of ids) {
      const group = await store.purgeGroupOf(id);
      if (before === ON_REQUEST || !(await store.isAnyKept(group.batchIds, group.runIds))) groups.push(group);
    }
    return groups.filter(({ finishedAt, neededBy }) => finishedAt !== null && finishedAt < before && !neededBy);
  }

  private async deleteMarked(): Promise<void> {
    const { store } = this.parts;
    try {
      while (await store.purgePiece(ROWS_PER_PIECE));
    } finally {
      await store.hideBatches([]);
    }
  }
}
