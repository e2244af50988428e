import { LRUCache } from "lru-cache";
import type { Pool } from "@/lib/engine";
import { type BatchRecord, type JobRecord, type JobView, Plan } from "@/lib/model";
import type { Store } from "@/lib/store";

const KEPT = 50;
/** The template of a larger batch may hold a long table, so many of those are not read at once. */
const MOST_JOBS_TO_READ_AHEAD = 20;

/** The templates of batches that are being looked at. The engine has those of the open ones. */
export class Plans {
  private readonly finished = new LRUCache<string, Plan>({ max: KEPT });

  constructor(
    private readonly pool: Pool,
    private readonly store: Store,
  ) {}

  async of(batchId: number, revision: number): Promise<Plan> {
    const key = `${batchId}/${revision}`;
    const known = this.pool.batches.get(batchId)?.revisions.get(revision)?.plan ?? this.finished.get(key);
    if (known) return known;
    const plan = new Plan(await this.store.templateOf(batchId, revision), batchId, revision);
    this.finished.set(key, plan);
    return plan;
  }

  /** Gives the items back, having read the templates of small batches many at a time. A workflow has thousands. */
  async *readingAhead<Item extends { batch: BatchRecord }>(items: Item[]): AsyncGenerator<Item> {
    // Half of what is kept, since the plans of the other batches in a group take room too.
    for (let first = 0; first < items.length; first += KEPT / 2) {
      const group = items.slice(first, first + KEPT / 2);
      const ids = group.flatMap(({ batch: { id, size } }) =>
        size > MOST_JOBS_TO_READ_AHEAD || this.pool.batches.has(id) || this.finished.has(`${id}/1`) ? [] : id,
      );
      for (const { batchId, template } of ids.length > 1 ? await this.store.firstTemplatesOf(ids) : [])
        this.finished.set(`${batchId}/1`, new Plan(template, batchId, 1));
      yield* group;
    }
  }

  /** The one with which the batch's jobs now start. */
  current({ id, currentRevision }: BatchRecord): Promise<Plan> {
    return this.of(id, currentRevision);
  }

  async viewOf(batch: BatchRecord, record: JobRecord): Promise<JobView> {
    return { batch, settings: (await this.of(batch.id, record.revision)).job(record.index), record };
  }

  /** Each job with the settings of its own revision. */
  async viewsOf(batch: BatchRecord, records: JobRecord[]): Promise<JobView[]> {
    const plans = new Map<number, Plan>();
    const views: JobView[] = [];
    for (const record of records) {
      const plan = plans.get(record.revision) ?? (await this.of(batch.id, record.revision));
      plans.set(record.revision, plan);
      views.push({ batch, settings: plan.job(record.index), record });
    }
    return views;
  }
}
