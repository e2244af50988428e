import { CHANGING, type ConstantValue, type Offer } from "./offer";
import type { OpenOffers } from "./open-offers";

/** For a machine of which the projection shows something that can change. It is an index, so that loops need not test for it. */
export const NO_CLASS = 0;
/** Classes of machines that have since changed would otherwise pile up. */
const MOST_CLASSES = 100_000;

/** Each level is keyed by one attribute's value. */
type Tree = Map<ConstantValue, Tree | number>;

/** The machine attributes that some expression reads. Machines of one class look the same through it. */
export class Projection {
  /** With `NO_CLASS`, which is the first. */
  classCount = 1;
  /** Rises when the numbering starts afresh. */
  generation = 0;
  private tree: Tree = new Map();
  private bySlot = new Int32Array(0);
  /** That of the open machines, when `bySlot` was last brought up to date. */
  private version = 0;

  /** `keys` are in lower case. */
  constructor(
    readonly keys: readonly string[],
    private readonly open: OpenOffers,
  ) {}

  classOf(offer: Offer): number {
    this.prune();
    return this.classify((at) => offer.lastingValue(this.keys[at] ?? ""));
  }

  /** Of the open machines. */
  classesBySlot(): Int32Array {
    this.prune();
    const { open, keys } = this;
    if (this.bySlot.length < open.slotCount) {
      this.bySlot = new Int32Array(2 * open.slotCount);
      this.version = 0;
    }
    const columns = keys.map((key) => open.table.columnOf(key)?.values);
    let slot = 0;
    const valueAt = (at: number): ConstantValue => {
      const column = columns[at];
      return column ? column[slot] : open.at(slot).lastingValue(keys[at] ?? "");
    };
    for (slot of open.since(this.version)) this.bySlot[slot] = this.classify(valueAt);
    this.version = open.version;
    return this.bySlot;
  }

  private classify(valueAt: (at: number) => ConstantValue): number {
    let level = this.tree;
    let value: ConstantValue = null;
    for (let at = 0; at < this.keys.length; at++) {
      if (at > 0) level = branchOf(level, value);
      value = valueAt(at);
      // A map takes -0 for 0.
      if (value === CHANGING || Object.is(value, -0)) return NO_CLASS;
    }
    const known = level.get(value);
    if (typeof known === "number") return known;
    level.set(value, this.classCount);
    return this.classCount++;
  }

  private prune(): void {
    if (this.classCount < MOST_CLASSES) return;
    this.tree = new Map<ConstantValue, number>();
    this.version = 0;
    this.classCount = 1;
    this.generation++;
  }
}

function branchOf(level: Tree, value: ConstantValue): Tree {
  const known = level.get(value);
  if (typeof known === "object") return known;
  const branch: Tree = new Map();
  level.set(value, branch);
  return branch;
}
