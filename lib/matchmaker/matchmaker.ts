import type { Context } from "@/lib/classad";
import type { Instant } from "@/lib/model";
import { type GangPlacement, Gangs } from "./gangs/gangs";
import type { Host } from "./gangs/host";
import type { Offer } from "./offer";
import { type Fit, type Judges, Pass } from "./pass";
import { type Lane, Queue } from "./queue";
import { type Outline, Shape } from "./shape";
import { type LimitUse, Shares } from "./shares";

export interface Placement extends Fit {
  batchId: number;
  index: number;
  limits: LimitUse;
  /** The gang on whose reserved cores it starts. */
  backfillFor: string | null;
}

/** How much one pass may do before it lets other work through. */
export interface Budget {
  placements: number;
  /** Machines looked at. */
  work: number;
}

export const USUAL_BUDGET: Budget = { placements: 1_000, work: 200_000 };

export class Matchmaker {
  readonly queue = new Queue();
  readonly shares = new Shares();
  readonly gangs = new Gangs(this.queue, this.shares);
  /** The job attributes that any machine's expressions read. Shapes must tell jobs apart by them. */
  readonly readByMachines = new Set<string>();
  /** Whether the last pass stopped for its budget. */
  unfinished = false;
  private readonly open = new Set<Offer>();

  private openings = 0;
  /** Something has happened that may matter to gangs, beside their own coming and going. */
  private isStirred = false;
  private gangChangesSeen = 0;
  /** Open machines with preferences, which have yet to take their pick. */
  private readonly choosing = new Set<Offer>();

  /** Says whether the machine reads job attributes that none did before. If so, every job must be queued afresh. */
  learnFrom(offer: Offer): boolean {
    const before = this.readByMachines.size;
    for (const key of offer.jobAttributesRead()) this.readByMachines.add(key);
    return this.readByMachines.size > before;
  }

  /** The machine takes work, and may have more to give than before. */
  openOffer(offer: Offer): void {
    offer.openedAt = ++this.openings;
    this.isStirred = true;
    this.open.add(offer);
    if (offer.hasPreferences) this.choosing.add(offer);
  }

  closeOffer(offer: Offer): void {
    this.isStirred = true;
    this.open.delete(offer);
    this.choosing.delete(offer);
  }

  isOpen(offer: Offer): boolean {
    return this.open.has(offer);
  }

  /** Forgets which shapes were refused, since clauses on the clock or on sensors may have turned. */
  reconsider(): void {
    this.isStirred = true;
    // Starting over in the middle of a long search could keep the last shapes from ever being tried.
    if (!this.unfinished) for (const offer of this.open) offer.openedAt = ++this.openings;
  }

  /** To be called before `placements`, with the same care. */
  *gangPlacements(hostsOf: () => Host[], context: Context): Generator<GangPlacement> {
    const { queue, gangs } = this;
    if (queue.gangsByOwner.size + gangs.reservations.size === 0) return;
    if (!this.isStirred && this.gangChangesSeen === queue.gangChanges) return;
    const reserved = [...gangs.reservations.values()].flatMap(({ hosts }) => hosts);
    yield* gangs.placements(hostsOf(), context);
    // The jobs that the old reservations turned away may now be let in.
    for (const { offer } of reserved) if (this.open.has(offer)) this.openOffer(offer);
    [this.isStirred, this.gangChangesSeen] = [false, queue.gangChanges];
  }

  /**
   * Offers each free core to the user whose turn it is. The caller must take each placed job out of the queue, and
   * update the machine and the shares, before it asks for the next.
   */
  *placements(context: Context, budget: Budget, judges: Judges): Generator<Placement> {
    yield* this.choices(context, judges);
    const pass = new Pass(this.open, context);
    const passedOver = new Set<Lane>();
    const turns = new Map([...this.queue.byOwner.keys()].map((owner) => [owner, 0]));
    this.unfinished = false;
    for (let placed = 0; this.open.size > 0 && turns.size > 0;) {
      const { owner, lane } = this.nextTurn(turns, passedOver, context.nowSeconds * 1000);
      const room = Math.min(...Object.values(this.shares.roomFor(owner)));
      if (!lane || room < 1) {
        turns.delete(owner);
        continue;
      }
      const { shape } = lane;
      const judge = judges(lane);
      const fit = this.shares.exhausted(shape.limits) ? "limited" : pass.bestFor(shape, room, judge && { judge, lane });
      if (fit === "limited") {
        // A limit can ease with no change to any machine, so the shape is not marked as refused.
        passedOver.add(lane);
      } else if (fit) {
        yield { ...taking(fit, shape, context), batchId: lane.batchId, index: lane.indices.first ?? 0 };
        pass.notePlacement();
        placed++;
      } else {
        (judge ? lane : shape).refusedUpTo = this.openings;
      }
      this.unfinished = fit !== "limited" && (placed >= budget.placements || pass.work >= budget.work);
      if (this.unfinished) return;
    }
  }

  /** For a job that is not in the queue. */
  shapeOf(outline: Outline): Shape {
    return new Shape(outline, this.queue.terms);
  }

  /** A place that the queue has left free, within the user's limits, on none of these machines. */
  spareFor(outline: Outline, others: string[], context: Context): Omit<Placement, "batchId" | "index"> | undefined {
    const shape = this.shapeOf({ ...outline, avoided: [...outline.avoided, ...others] });
    if (this.shares.exhausted(shape.limits)) return undefined;
    const fit = new Pass(this.open, context).bestFor(
      shape,
      Math.min(...Object.values(this.shares.roomFor(outline.owner))),
    );
    return typeof fit === "object" ? taking(fit, shape, context) : undefined;
  }

  /** The jobs that a machine ranks above `least` and that their users' limits allow, best first. */
  preferredBy(offer: Offer, least: number, context: Context): { lane: Lane; rank: number; mostCpus: number }[] {
    return [...this.queue.byOwner]
      .flatMap(([owner, lanes]) => {
        const mostCpus = Math.min(...Object.values(this.shares.roomFor(owner)));
        return lanes.map((lane) => ({ lane, mostCpus, rank: lane.shape.rankedBy(offer, context) }));
      })
      .filter(({ lane, rank }) => rank > least && !this.shares.exhausted(lane.shape.limits))
      .sort((one, other) => other.rank - one.rank);
  }

  /** As in HTCondor, a machine's RANK comes before fair share. */
  private *choices(context: Context, judges: Judges): Generator<Placement> {
    for (const offer of this.choosing) {
      this.choosing.delete(offer);
      for (const { lane, mostCpus } of this.preferredBy(offer, 0, context)) {
        const needs = lane.shape.needsOn(offer, context);
        if (!needs || needs.cpus > mostCpus || judges(lane)?.(offer) === Infinity) continue;
        yield {
          ...taking({ offer, needs }, lane.shape, context),
          batchId: lane.batchId,
          index: lane.indices.first ?? 0,
        };
        if (this.open.has(offer)) this.choosing.add(offer);
        break;
      }
    }
  }

  /** `turns` holds how many of each user's lanes are known to have no machine. */
  private nextTurn(
    turns: Map<string, number>,
    passedOver: Set<Lane>,
    now: Instant,
  ): { owner: string; lane: Lane | undefined } {
    const owner = [...turns.keys()].reduce((first, next) => (this.shares.compare(next, first, now) < 0 ? next : first));
    const lanes = this.queue.byOwner.get(owner) ?? [];
    const isSpent = (lane: Lane | undefined): boolean =>
      lane !== undefined &&
      (Math.max(lane.refusedUpTo, lane.shape.refusedUpTo) === this.openings || passedOver.has(lane));
    let at = turns.get(owner) ?? 0;
    while (isSpent(lanes[at])) at++;
    turns.set(owner, at);
    return { owner, lane: lanes[at] };
  }
}

function taking(fit: Fit, shape: Shape, context: Context): Omit<Placement, "batchId" | "index"> {
  const backfillFor = fit.offer.reservation?.take(shape, [fit], context.nowSeconds * 1000) ?? null;
  return { ...fit, limits: shape.limits, backfillFor };
}
