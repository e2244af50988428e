import TinyQueue from "tinyqueue";
import type { Context } from "@/lib/classad";
import type { Resources } from "@/lib/model";
import type { CostFunction } from "./cost-function";
import type { Offer } from "./offer";
import type { OpenOffers } from "./open-offers";
import type { Shape } from "./shape";

export interface Fit {
  offer: Offer;
  needs: Resources;
}

/** One pass, and the work that it has done, in machines tried. */
export interface Search {
  context: Context;
  work: number;
}

interface Candidates {
  slots: number[];
  /** Machines that rank below this have been left out. */
  floor: number;
}

const allOf = (slots: number[]): Candidates => ({ slots, floor: -Infinity });

/** From so many machines on, clauses and ranks are worked out for all of them at once. */
const MANY = 32;
/** What that takes for a machine, beside trying it. */
const WORK_IN_BULK = 0.05;
const LEADERS = 96;
const SAMPLED_ONE_IN = 16;
/** On a reserved machine a job may be evicted, so this is added to its place in the order. */
const RESERVED = 2 ** 50;

/**
 * The open machines that have not refused one shape, in its order of preference. It lasts from pass to pass, and takes in
 * only the machines that have changed meanwhile.
 */
export class Shortlist {
  /** An entry is an index into the arrays below. It is out of date once its machine has changed again. */
  private entries = new TinyQueue<number>();
  private slots: number[] = [];
  private versions: number[] = [];
  private ranks: number[] = [];
  private places: number[] = [];
  /** NaN until a cost is needed, which with a Rank is seldom. */
  private costs: number[] = [];
  private costFunction: CostFunction | undefined;
  private version = 0;
  /** The count of openings at the first refusal that may pass with no change to the machine. */
  private doubtedAt = Infinity;
  /** Set if ranks hold for one pass only. */
  private rankedIn: Context | undefined;
  /** Machines that rank below this may be missing. Most shapes have few jobs, which find room among the leaders. */
  private floor = -Infinity;
  private needsAll = false;

  constructor(
    private readonly shape: Shape,
    private readonly open: OpenOffers,
  ) {}

  get isEmpty(): boolean {
    return this.entries.length === 0;
  }

  /** The machine of the highest rank that takes a job now, or `limited` if only `mostCpus` stands in the way. */
  best(search: Search, mostCpus: number, costFunction?: CostFunction): Fit | "limited" | undefined {
    this.update(search, costFunction);
    const limited: number[] = [];
    let fit: Fit | undefined;
    while (!fit && !this.isEmpty && this.bestRank >= this.floor) {
      const entry = this.entries.peek() ?? 0;
      const found = this.isCurrent(entry) ? this.tryOn(entry, search) : undefined;
      if (found && found.needs.cpus <= mostCpus) fit = found;
      else if (found) limited.push(entry);
      if (!fit) this.entries.pop();
    }
    if (!fit && this.floor > -Infinity) {
      this.needsAll = true;
      this.forget();
      return this.best(search, mostCpus, costFunction);
    }
    for (const entry of limited) this.entries.push(entry);
    if (this.isEmpty) this.dropEntries();
    return fit ?? (limited.length > 0 ? "limited" : undefined);
  }

  /** Frees its memory. The next search starts from all the open machines. */
  forget(): void {
    this.dropEntries();
    this.version = 0;
    this.doubtedAt = Infinity;
    this.floor = -Infinity;
  }

  private dropEntries(): void {
    if (this.slots.length === 0) return;
    this.slots = [];
    this.versions = [];
    this.ranks = [];
    this.places = [];
    this.costs = [];
    this.entries = new TinyQueue();
    this.rankedIn = undefined;
  }

  private get bestRank(): number {
    return this.ranks[this.entries.peek() ?? 0] ?? 0;
  }

  private isCurrent(entry: number): boolean {
    return this.open.changedAt[this.slots[entry] ?? 0] === this.versions[entry];
  }

  private tryOn(entry: number, search: Search): Fit | undefined {
    search.work++;
    const offer = this.open.at(this.slots[entry] ?? 0);
    const isHeldBack = this.costOf(entry) === Infinity;
    const needs = isHeldBack ? undefined : this.shape.ownDemandOn(offer, search.context, offer.free);
    if (needs && this.shape.isAdmittedBy(offer, needs, search.context)) return { offer, needs };
    if (this.doubtedAt === Infinity && (isHeldBack || needs || !this.shape.isStableOn(offer)))
      this.doubtedAt = this.open.openings;
    return undefined;
  }

  private update(search: Search, costFunction: CostFunction | undefined): void {
    const hasOldRanks = this.rankedIn !== undefined && this.rankedIn !== search.context;
    const isCluttered = this.slots.length > 4 * this.open.size + 1_000;
    if (this.doubtedAt < this.open.reconsideredAt || isCluttered || hasOldRanks) this.forget();
    const added = this.addChanged(search);
    if (costFunction === this.costFunction && added.length <= this.entries.length) {
      for (const entry of added) this.entries.push(entry);
      return;
    }
    if (costFunction !== this.costFunction) this.costs.fill(NaN);
    this.costFunction = costFunction;
    const all = this.isEmpty ? added : this.entries.data.filter((entry) => this.isCurrent(entry)).concat(added);
    search.work += all.length * (costFunction && !this.shape.hasRank ? 1 : WORK_IN_BULK);
    this.entries = new TinyQueue(all, this.compare);
  }

  /** Gives their entries. */
  private addChanged(search: Search): number[] {
    const { open, shape } = this;
    const changed = open.since(this.version);
    this.version = open.version;
    search.work += changed.length * WORK_IN_BULK;
    const isInBulk = changed.length >= MANY;
    const { slots, floor } = isInBulk ? this.candidatesAmong(changed, search.context) : allOf(changed);
    this.floor = Math.max(this.floor, floor);
    const ranks = isInBulk ? shape.ranksAt(slots, search.context) : undefined;
    return slots.map((slot, at) => {
      const rank = ranks?.[at] ?? NaN;
      this.versions.push(open.changedAt[slot] ?? 0);
      this.ranks.push(Number.isNaN(rank) ? this.rankAt(slot, search) : rank);
      this.places.push((open.joinedAt[slot] ?? 0) + (open.isReserved[slot] ? RESERVED : 0));
      this.costs.push(NaN);
      return this.slots.push(slot) - 1;
    });
  }

  /** The best ranked that may meet the requirements. Uses up `slots`. */
  private candidatesAmong(slots: number[], context: Context): Candidates {
    // Ranking all and sifting a few is the quicker order, unless the requirements rule out just what the rank prefers.
    const leaders = this.leadersAmong(slots, context);
    this.shape.sift(leaders.slots, context);
    if (leaders.slots.length > 0 || leaders.floor === -Infinity) return leaders;
    this.shape.sift(slots, context);
    return this.leadersAmong(slots, context);
  }

  /** Leaves out all but the best ranked, unless those have once proved too few. */
  private leadersAmong(slots: number[], context: Context): Candidates {
    const ranks = this.needsAll || slots.length < 2 * LEADERS ? undefined : this.shape.ranksAt(slots, context);
    if (!ranks) return allOf(slots);
    const floor = roughlyTheTop(ranks, LEADERS);
    const leaders: number[] = [];
    // A rank that the column lacks is NaN, and may be any.
    for (let at = 0; at < slots.length; at++) if (!((ranks[at] ?? NaN) < floor)) leaders.push(slots[at] ?? 0);
    return { slots: leaders, floor };
  }

  private rankAt(slot: number, search: Search): number {
    if (!this.shape.hasRank) return 0;
    const offer = this.open.at(slot);
    search.work++;
    if (!this.rankedIn && !this.shape.hasStableRankOn(offer)) this.rankedIn = search.context;
    return this.shape.rankOn(offer, search.context);
  }

  private costOf(entry: number): number {
    if (!this.costFunction) return 0;
    if (Number.isNaN(this.costs[entry]))
      this.costs[entry] = this.isCurrent(entry) ? this.costFunction(this.open.at(this.slots[entry] ?? 0)) : 0;
    return this.costs[entry] ?? 0;
  }

  /** By rank, then the unreserved, then by cost, and then whichever has been open for longest. */
  private readonly compare = (one: number, other: number): number => {
    // Two infinite ranks or costs differ by NaN, which counts as a tie.
    const lead = (this.ranks[other] ?? 0) - (this.ranks[one] ?? 0);
    if (lead) return lead;
    const gap = (this.places[one] ?? 0) - (this.places[other] ?? 0);
    return Math.abs(gap) > RESERVED / 2 ? gap : this.costOf(one) - this.costOf(other) || gap;
  };
}

/** A number that about so many reach, going by a sample. */
function roughlyTheTop(numbers: Float64Array, count: number): number {
  // The greatest of the sample, in rising order. Few numbers get in, so this is quicker than sorting them all.
  const top = new Float64Array(count / SAMPLED_ONE_IN).fill(-Infinity);
  for (let at = 0; at < numbers.length; at += SAMPLED_ONE_IN) {
    const number = numbers[at] ?? NaN;
    if (!(number > (top[0] ?? NaN))) continue;
    top[0] = number;
    top.sort();
  }
  return top[0] ?? -Infinity;
}
