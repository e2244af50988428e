import { firstWhere, type Range, RangeSet } from "@/lib/model";
import { type Outline, Shape } from "./shape";
import { Terms } from "./terms";

/** Queued jobs of one batch that are alike to the matchmaker. */
export interface Lane {
  key: string;
  batchId: number;
  priority: number;
  shape: Shape;
  indices: RangeSet;
  /** As for a shape, where a judge has had a say: batches of one shape can differ in run time. */
  refusedUpTo: number;
}

export interface Entry extends Range {
  batchId: number;
  priority: number;
  outline: Outline;
}

const isBehind = (lane: Lane, other: Lane): boolean =>
  lane.priority === other.priority ? lane.batchId > other.batchId : lane.priority < other.priority;

/** The queued jobs. Each user's lanes are kept in the order of their turns: by priority, then by age. */
export class Queue {
  readonly byOwner = new Map<string, Lane[]>();
  /** Gangs are matched apart, and first. */
  readonly gangsByOwner = new Map<string, Lane[]>();
  /** Rises whenever a gang comes or goes. */
  gangChanges = 0;
  private readonly byBatch = new Map<number, Map<string, Lane>>();
  private readonly shapes = new Map<string, { shape: Shape; lanes: number }>();
  readonly terms = new Terms();

  add(entry: Entry): void {
    const key = `${entry.priority}\n${entry.outline.key}`;
    const lane = this.byBatch.get(entry.batchId)?.get(key) ?? this.open(key, entry);
    lane.indices.add(entry.from, entry.to);
    if (entry.outline.gang) this.gangChanges++;
  }

  allLanes(): Lane[] {
    return [...this.byOwner.values(), ...this.gangsByOwner.values()].flat();
  }

  lanesOwnedBy(owner: string): Lane[] {
    return [...(this.byOwner.get(owner) ?? []), ...(this.gangsByOwner.get(owner) ?? [])];
  }

  lanesOf(batchId: number): Lane[] {
    return [...(this.byBatch.get(batchId)?.values() ?? [])];
  }

  remove(batchId: number, index: number): void {
    for (const lane of this.byBatch.get(batchId)?.values() ?? []) {
      if (!lane.indices.delete(index)) continue;
      if (lane.shape.outline.gang) this.gangChanges++;
      if (lane.indices.size === 0) this.close(lane);
      return;
    }
  }

  removeBatch(batchId: number): void {
    for (const lane of this.lanesOf(batchId)) this.close(lane);
  }

  private open(key: string, { batchId, priority, outline }: Entry): Lane {
    const shared = this.shapes.get(outline.key) ?? { shape: new Shape(outline, this.terms), lanes: 0 };
    shared.lanes++;
    this.shapes.set(outline.key, shared);
    const lane = { key, batchId, priority, shape: shared.shape, indices: new RangeSet(), refusedUpTo: -1 };
    this.byBatch.set(batchId, (this.byBatch.get(batchId) ?? new Map<string, Lane>()).set(key, lane));
    const byOwner = outline.gang ? this.gangsByOwner : this.byOwner;
    const lanes = byOwner.get(outline.owner) ?? [];
    lanes.splice(
      firstWhere(lanes, (other) => isBehind(other, lane)),
      0,
      lane,
    );
    byOwner.set(outline.owner, lanes);
    return lane;
  }

  private close(lane: Lane): void {
    const { key, owner, gang } = lane.shape.outline;
    const byOwner = gang ? this.gangsByOwner : this.byOwner;
    if (gang) this.gangChanges++;
    const shared = this.shapes.get(key);
    if (shared && --shared.lanes === 0) this.shapes.delete(key);
    const ofBatch = this.byBatch.get(lane.batchId);
    ofBatch?.delete(lane.key);
    if (ofBatch?.size === 0) this.byBatch.delete(lane.batchId);
    const lanes = byOwner.get(owner) ?? [];
    lanes.splice(lanes.indexOf(lane), 1);
    if (lanes.length === 0) byOwner.delete(owner);
  }
}
