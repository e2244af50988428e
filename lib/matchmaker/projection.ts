import type { Scalar } from "@/lib/classad";
import type { Offer } from "./offer";
import type { OpenOffers } from "./open-offers";

/** For a machine of which the projection shows something that can change. */
export const NO_CLASS = -1;
/** Classes of machines that have since changed would otherwise pile up. */
const MOST_CLASSES = 100_000;

/** Each level is keyed by one attribute's value, or by null where a machine lacks it. */
type Tree = Map<Scalar | null, Tree | number>;

/** The machine attributes that some expression reads. Machines of one class look the same through it. */
export class Projection {
  /** Classes are numbered from 0. */
  classCount = 0;
  /** Rises when the numbering starts afresh. */
  generation = 0;
  private tree: Tree = new Map();
  /** By slot: the class, and when the machine that has it came. */
  private classes: number[] = [];
  private joinedAt: number[] = [];

  /** `keys` are in lower case. */
  constructor(
    readonly keys: readonly string[],
    private readonly open: OpenOffers,
  ) {}

  classOf(offer: Offer): number {
    this.prune();
    return this.open.has(offer) ? this.classAt(offer.slot) : this.classify(offer);
  }

  classesAt(slots: number[]): Int32Array {
    this.prune();
    const classes = new Int32Array(slots.length);
    for (let at = 0; at < slots.length; at++) classes[at] = this.classAt(slots[at] ?? 0);
    return classes;
  }

  private classAt(slot: number): number {
    const joinedAt = this.open.joinedAt[slot] ?? 0;
    if (this.joinedAt[slot] !== joinedAt) {
      // An array with wide gaps would become a hash table.
      while (this.joinedAt.length < slot) this.classes[this.joinedAt.push(0) - 1] = NO_CLASS;
      this.joinedAt[slot] = joinedAt;
      this.classes[slot] = this.classify(this.open.at(slot));
    }
    return this.classes[slot] ?? NO_CLASS;
  }

  private classify(offer: Offer): number {
    let [level, value]: [Tree, Scalar | null] = [this.tree, null];
    for (let at = 0; at < this.keys.length; at++) {
      if (at > 0) level = branchOf(level, value);
      const expr = offer.lastingAttribute(this.keys[at] ?? "");
      // A map takes -0 for 0.
      if (expr === "changing" || Object.is(expr?.value, -0)) return NO_CLASS;
      value = expr ? expr.value : null;
    }
    const known = level.get(value);
    if (typeof known === "number") return known;
    level.set(value, this.classCount);
    return this.classCount++;
  }

  private prune(): void {
    if (this.classCount < MOST_CLASSES) return;
    [this.tree, this.classes, this.joinedAt, this.classCount] = [new Map(), [], [], 0];
    this.generation++;
  }
}

function branchOf(level: Tree, value: Scalar | null): Tree {
  const known = level.get(value);
  if (typeof known === "object") return known;
  const branch: Tree = new Map();
  level.set(value, branch);
  return branch;
}
