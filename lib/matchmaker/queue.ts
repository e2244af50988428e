import { LRUCache } from "lru-cache";
import { firstWhere, type Instant, type Range, RangeSet } from "@/lib/model";
import { Deferred } from "./deferred";
import { type Outline, Shape } from "./shape";
import type { Terms } from "./terms";
import type { WorkBudgets } from "./work-budgets";

/** Queued jobs of one batch that are alike to the matchmaker. */
export interface Subqueue {
  key: string;
  /** Subqueues are numbered as they come. */
  serial: number;
  batchId: number;
  priority: number;
  shape: Shape;
  indices: RangeSet;
  /** As for a shape, where a cost function was applied: batches of one shape can differ in run time. */
  refusedUpTo: number;
}

export interface Entry extends Range {
  batchId: number;
  priority: number;
  outline: Outline;
  notBefore?: Instant;
}

/** In the order of their turns. */
export const compareSubqueues = (one: Subqueue, other: Subqueue): number =>
  other.priority - one.priority || one.batchId - other.batchId || one.serial - other.serial;

/** Where it is among subqueues in order, or would be. */
const placeOf = (subqueues: Subqueue[], subqueue: Subqueue): number =>
  firstWhere(subqueues, (other) => compareSubqueues(other, subqueue) >= 0);

function insert<Key>(lists: Map<Key, Subqueue[]>, key: Key, subqueue: Subqueue): void {
  const subqueues = lists.get(key) ?? [];
  subqueues.splice(placeOf(subqueues, subqueue), 0, subqueue);
  lists.set(key, subqueues);
}

function remove<Key>(lists: Map<Key, Subqueue[]>, key: Key, subqueue: Subqueue): void {
  const subqueues = lists.get(key) ?? [];
  subqueues.splice(placeOf(subqueues, subqueue), 1);
  if (subqueues.length === 0) lists.delete(key);
}

/** The queued jobs. Each user's subqueues are kept in the order of their turns: by priority, then by age. */
export class Queue {
  readonly byOwner = new Map<string, Subqueue[]>();
  /** Gangs are matched apart, and first. */
  readonly gangsByOwner = new Map<string, Subqueue[]>();
  readonly deferred = new Deferred();
  /** Rises whenever a gang comes or goes. */
  gangChanges = 0;
  private readonly byBatch = new Map<number, Map<string, Subqueue>>();
  /** Rises whenever a subqueue comes. */
  subqueuesOpened = 0;
  subqueueCount = 0;
  private readonly byShape = new Map<Shape, Subqueue[]>();
  /** The first subqueue of each of a user's shapes, gangs apart. */
  private readonly leaders = new Map<string, Subqueue[]>();
  private readonly shapes = new Map<string, Shape>();
  /** The next batch is often like the last, and what was learned of its shape still holds. */
  private readonly recentShapes = new LRUCache<string, Shape>({
    maxSize: 2_000_000,
    sizeCalculation: (_, key) => key.length + 2_000,
  });

  constructor(
    readonly terms: Terms,
    private readonly budgets: WorkBudgets,
  ) {}

  add(entry: Entry): void {
    if (entry.notBefore !== undefined) return this.deferred.add({ ...entry, notBefore: entry.notBefore });
    const key = `${entry.priority}\n${entry.outline.key}`;
    const subqueue = this.byBatch.get(entry.batchId)?.get(key) ?? this.open(key, entry);
    subqueue.indices.add(entry.from, entry.to);
    if (entry.outline.gang) this.gangChanges++;
  }

  allSubqueues(): Subqueue[] {
    return [...this.byOwner.values(), ...this.gangsByOwner.values()].flat();
  }

  subqueuesOwnedBy(owner: string): Subqueue[] {
    return [...(this.byOwner.get(owner) ?? []), ...(this.gangsByOwner.get(owner) ?? [])];
  }

  leadersOf(owner: string): readonly Subqueue[] {
    return this.leaders.get(owner) ?? [];
  }

  subqueuesLike(shape: Shape): readonly Subqueue[] {
    return this.byShape.get(shape) ?? [];
  }

  /** The next subqueue of the same shape. */
  after(subqueue: Subqueue): Subqueue | undefined {
    const subqueues = this.byShape.get(subqueue.shape) ?? [];
    const place = placeOf(subqueues, subqueue);
    return subqueues[subqueues[place] === subqueue ? place + 1 : place];
  }

  has(subqueue: Subqueue): boolean {
    return this.byBatch.get(subqueue.batchId)?.get(subqueue.key) === subqueue;
  }

  subqueuesOf(batchId: number): Subqueue[] {
    return [...(this.byBatch.get(batchId)?.values() ?? [])];
  }

  remove(batchId: number, index: number): void {
    for (const subqueue of this.byBatch.get(batchId)?.values() ?? []) {
      if (!subqueue.indices.delete(index)) continue;
      if (subqueue.shape.outline.gang) this.gangChanges++;
      if (subqueue.indices.size === 0) this.close(subqueue);
      return;
    }
    this.deferred.remove(batchId, index);
  }

  removeBatch(batchId: number): void {
    for (const subqueue of this.subqueuesOf(batchId)) this.close(subqueue);
    this.deferred.removeBatch(batchId);
  }

  private open(key: string, { batchId, priority, outline }: Entry): Subqueue {
    const shape =
      this.shapes.get(outline.key) ??
      this.recentShapes.get(outline.key) ??
      new Shape(outline, this.terms, this.budgets);
    this.shapes.set(outline.key, shape);
    const serial = ++this.subqueuesOpened;
    const subqueue = { key, serial, batchId, priority, shape, indices: new RangeSet(), refusedUpTo: -1 };
    this.subqueueCount++;
    this.byBatch.set(batchId, (this.byBatch.get(batchId) ?? new Map<string, Subqueue>()).set(key, subqueue));
    insert(outline.gang ? this.gangsByOwner : this.byOwner, shape.outline.owner, subqueue);
    this.changeSubqueuesOf(shape, () => insert(this.byShape, shape, subqueue));
    return subqueue;
  }

  private close(subqueue: Subqueue): void {
    const { shape } = subqueue;
    const { key, owner, gang } = shape.outline;
    if (gang) this.gangChanges++;
    this.subqueueCount--;
    const ofBatch = this.byBatch.get(subqueue.batchId);
    ofBatch?.delete(subqueue.key);
    if (ofBatch?.size === 0) this.byBatch.delete(subqueue.batchId);
    remove(gang ? this.gangsByOwner : this.byOwner, owner, subqueue);
    this.changeSubqueuesOf(shape, () => remove(this.byShape, shape, subqueue));
    if (this.byShape.has(shape)) return;
    this.shapes.delete(key);
    shape.wakesNothingUntil = 0;
    if (!shape.fault) this.recentShapes.set(key, shape);
  }

  private changeSubqueuesOf(shape: Shape, change: () => void): void {
    const before = this.byShape.get(shape)?.[0];
    change();
    const after = this.byShape.get(shape)?.[0];
    if (before === after || shape.outline.gang) return;
    if (after) insert(this.leaders, shape.outline.owner, after);
    if (before) remove(this.leaders, shape.outline.owner, before);
  }
}
