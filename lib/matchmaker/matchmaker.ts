import { LRUCache } from "lru-cache";
import { type Context, workDone } from "@/lib/classad";
import { type GangPlacement, Gangs } from "./gangs/gangs";
import type { Host } from "./gangs/host";
import type { CostFunction, CostFunctions } from "./cost-function";
import type { Offer } from "./offer";
import { OpenOffers } from "./open-offers";
import { compareSubqueues, type Subqueue, Queue } from "./queue";
import { type Outline, Shape } from "./shape";
import { type LimitUse, Shares } from "./shares";
import { type Fit, type Search, Shortlist } from "./shortlist";
import { Terms } from "./terms";
import { Turn } from "./turn";
import { WorkBudgets } from "./work-budgets";

export interface Placement extends Fit {
  batchId: number;
  index: number;
  subqueue: Subqueue;
  limits: LimitUse;
  /** The gang on whose reserved cores it starts. */
  backfillFor: string | null;
}

/** A place for a job, whichever job that is. */
export type Place = Omit<Placement, "batchId" | "index" | "subqueue">;

/** How much one pass may do before it lets other work through. */
export interface Budget {
  placements: number;
  /** Machines tried. */
  work: number;
}

export const USUAL_BUDGET: Budget = { placements: 500, work: 20_000 };

/** The steps of evaluation after which a user's other jobs wait for the next pass, so that other users get theirs. */
const STEPS_PER_TURN = 5_000_000;

export class Matchmaker {
  private readonly open = new OpenOffers();
  readonly budgets = new WorkBudgets();
  readonly queue = new Queue(new Terms(this.open), this.budgets);
  readonly shares = new Shares();
  readonly gangs = new Gangs(this.queue, this.shares);
  /** The job attributes that any machine's expressions read. Shapes must tell jobs apart by them. */
  readonly readByMachines = new Set<string>();
  /** Whether the last pass stopped for its budget. */
  unfinished = false;
  /** Whether that was for the machines that it had tried, and not for the jobs that it had started. */
  private isSearching = false;
  private readonly shortlists = new WeakMap<Shape | Subqueue | CostFunction, Shortlist>();
  /** Those with machines on them. Each may list the whole pool, so only so many are kept. */
  private readonly filledShortlists = new LRUCache<Shortlist, true>({
    max: 200,
    dispose: (_, shortlist, reason) => reason === "evict" && shortlist.forget(),
  });
  /** The count of openings and subqueues at which no job had a machine. */
  private idleAt = -1;
  /** The count of openings at the first of the passes that have stopped for their budget. */
  private searchFrom = 0;
  /** Something has happened that may matter to gangs, beside their own coming and going. */
  private hasChanges = false;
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
    this.hasChanges = true;
    this.open.add(offer);
    if (offer.hasPreferences) this.choosing.add(offer);
  }

  closeOffer(offer: Offer): void {
    this.hasChanges = true;
    this.open.delete(offer);
    this.choosing.delete(offer);
  }

  isOpen(offer: Offer): boolean {
    return this.open.has(offer);
  }

  /** Forgets which shapes were refused, since clauses on the clock or on sensors may have turned. */
  reconsider(): void {
    this.hasChanges = true;
    // Starting over in the middle of a long search could keep the last shapes from ever being tried.
    if (this.isSearching) return;
    this.open.reconsider();
    this.searchFrom = this.open.openings;
  }

  /** To be called before `placements`, with the same care. */
  *gangPlacements(hostsOf: () => Host[], context: Context): Generator<GangPlacement> {
    const { queue, gangs } = this;
    if (queue.gangsByOwner.size + gangs.reservations.size === 0) return;
    if (!this.hasChanges && this.gangChangesSeen === queue.gangChanges) return;
    const reserved = [...gangs.reservations.values()].flatMap(({ hosts }) => hosts);
    for (const placement of gangs.placements(hostsOf(), context)) {
      yield placement;
      for (const { offer } of placement.nodes) this.open.noteChange(offer);
    }
    for (const { hosts } of gangs.reservations.values()) for (const { offer } of hosts) this.open.noteChange(offer);
    // The jobs that the old reservations turned away may now be let in.
    for (const { offer } of reserved) if (this.open.has(offer)) this.openOffer(offer);
    this.hasChanges = false;
    this.gangChangesSeen = queue.gangChanges;
  }

  /**
   * Offers each free core to the user whose turn it is. The caller must take each placed job out of the queue, and
   * update the machine and the shares, before it asks for the next.
   */
  *placements(context: Context, budget: Budget, costFunctions: CostFunctions): Generator<Placement> {
    yield* this.choices(context, costFunctions);
    const { open, queue, shares } = this;
    if (!this.unfinished) this.searchFrom = open.openings;
    this.unfinished = this.isSearching = false;
    if (open.size === 0 || this.idleAt === open.openings + queue.subqueuesOpened) return;
    const search: Search = { context, work: 0 };
    // A limit can ease with no change to any machine, so these are not marked as refused.
    const limited = new Set<Subqueue | Shape>();
    const isSpent = (which: Subqueue | Shape): boolean => which.refusedUpTo === open.openings || limited.has(which);
    const lastFirst = (one: Turn, other: Turn): number =>
      shares.compare(other.owner, one.owner, context.nowSeconds * 1000);
    const turns = Array.from(queue.byOwner.keys(), (owner) => new Turn(owner, queue, isSpent))
      .filter((turn) => turn.next())
      .reverse()
      .sort(lastFirst);
    let placed = 0;
    let isAnyoneCapped = false;
    let isAnyoneCutShort = false;
    for (let turn = turns.at(-1); turn && open.size > 0; turn = turns.at(-1)) {
      const subqueue = turn.next();
      const mostCpus = this.mostCpusFor(turn.owner);
      if (!subqueue || mostCpus < 1) {
        isAnyoneCapped ||= subqueue !== undefined;
        turns.pop();
        continue;
      }
      const stepsBefore = workDone();
      const fit = this.fitFor(subqueue, mostCpus, costFunctions, search, limited);
      if (fit) {
        yield placementOf(subqueue, fit, context);
        open.noteChange(fit.offer);
        turns.sort(lastFirst);
        placed++;
      }
      // What is limited is tried again by the next pass, which would stop at the same place.
      const hasAdvanced = !limited.has(subqueue) && !limited.has(subqueue.shape);
      const isFull = placed >= budget.placements;
      this.unfinished = hasAdvanced && (isFull || search.work >= budget.work);
      this.isSearching = this.unfinished && !isFull;
      if (this.unfinished) return;
      turn.steps += workDone() - stepsBefore;
      if (!hasAdvanced || turn.steps < STEPS_PER_TURN) continue;
      turns.splice(turns.indexOf(turn), 1);
      isAnyoneCutShort = true;
    }
    this.unfinished = this.isSearching = isAnyoneCutShort;
    if (limited.size === 0 && !isAnyoneCapped && !isAnyoneCutShort) this.idleAt = open.openings + queue.subqueuesOpened;
  }

  /** If there is none, marks the subqueue or its whole shape as refused, or as limited. */
  private fitFor(
    subqueue: Subqueue,
    mostCpus: number,
    costFunctions: CostFunctions,
    search: Search,
    limited: Set<Subqueue | Shape>,
  ): Fit | undefined {
    const { shape, refusedUpTo } = subqueue;
    if (this.shares.exhausted(shape.limits) || shape.leastCpus > mostCpus) return void limited.add(shape);
    const bestFor = (
      key: Shape | Subqueue | CostFunction,
      costFunction?: CostFunction,
    ): Fit | "limited" | undefined => {
      const shortlist = this.shortlists.get(key) ?? new Shortlist(shape, this.open);
      this.shortlists.set(key, shortlist);
      const best = shortlist.best(search, mostCpus, costFunction);
      if (shortlist.isEmpty) this.filledShortlists.delete(shortlist);
      else this.filledShortlists.set(shortlist, true);
      return best;
    };
    const { work } = search;
    const atAnyCost = bestFor(shape);
    // A cost function takes time to make, so it is asked for only if some machine would do.
    const costFunction = typeof atAnyCost === "object" ? costFunctions(subqueue) : undefined;
    const fit = costFunction ? bestFor(costFunction.isLasting ? costFunction : subqueue, costFunction) : atAnyCost;
    if (typeof fit === "object") return fit;
    // Were second tries counted, machines that keep coming free could keep a long search from ever reaching its end.
    if (Math.max(refusedUpTo, shape.refusedUpTo) >= this.searchFrom) search.work = work;
    if (fit === "limited") limited.add(costFunction ? subqueue : shape);
    else (costFunction ? subqueue : shape).refusedUpTo = this.open.openings;
    return undefined;
  }

  private mostCpusFor(owner: string): number {
    const { own, group } = this.shares.roomFor(owner);
    return Math.min(own, group);
  }

  /** For a job that is not in the queue. */
  shapeOf(outline: Outline): Shape {
    return new Shape(outline, this.queue.terms, this.budgets);
  }

  /** A place that the queue has left free, within the user's limits, on none of these machines. */
  spareFor(outline: Outline, others: string[], context: Context): Place | undefined {
    const shape = this.shapeOf({ ...outline, avoided: [...outline.avoided, ...others] });
    if (this.shares.exhausted(shape.limits)) return undefined;
    const fit = new Shortlist(shape, this.open).best({ context, work: 0 }, this.mostCpusFor(outline.owner));
    if (typeof fit !== "object") return undefined;
    this.open.noteChange(fit.offer);
    return taking(fit, shape, context);
  }

  /** The jobs that a machine ranks above `least` and that their users' limits allow, best first. */
  preferredBy(offer: Offer, least: number, context: Context): { subqueue: Subqueue; rank: number; mostCpus: number }[] {
    return [...this.queue.byOwner.keys()]
      .flatMap((owner) =>
        this.queue
          .leadersOf(owner)
          .flatMap(({ shape }) => {
            const rank = shape.rankedBy(offer, context);
            if (rank <= least || this.shares.exhausted(shape.limits)) return [];
            const mostCpus = this.mostCpusFor(owner);
            return this.queue.subqueuesLike(shape).map((subqueue) => ({ subqueue, rank, mostCpus }));
          })
          .sort((one, other) => compareSubqueues(one.subqueue, other.subqueue)),
      )
      .sort((one, other) => other.rank - one.rank);
  }

  /** As in HTCondor, a machine's RANK comes before fair share. */
  private *choices(context: Context, costFunctions: CostFunctions): Generator<Placement> {
    for (const offer of this.choosing) {
      this.choosing.delete(offer);
      for (const { subqueue, mostCpus } of this.preferredBy(offer, 0, context)) {
        const needs = subqueue.shape.needsOn(offer, context);
        if (!needs || needs.cpus > mostCpus || costFunctions(subqueue)?.(offer) === Infinity) continue;
        yield placementOf(subqueue, { offer, needs }, context);
        this.open.noteChange(offer);
        if (this.open.has(offer)) this.choosing.add(offer);
        break;
      }
    }
  }
}

function taking(fit: Fit, shape: Shape, context: Context): Place {
  const backfillFor = fit.offer.reservation?.take(shape, [fit], context.nowSeconds * 1000) ?? null;
  return { offer: fit.offer, needs: fit.needs, limits: shape.limits, backfillFor };
}

const placementOf = (subqueue: Subqueue, fit: Fit, context: Context): Placement => ({
  batchId: subqueue.batchId,
  index: subqueue.indices.first ?? 0,
  subqueue,
  ...taking(fit, subqueue.shape, context),
});
