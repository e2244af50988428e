import type { Context } from "@/lib/classad";
import type { Offer } from "./offer";
import { type Fit, Pass } from "./pass";
import { type Lane, Queue } from "./queue";

export interface Placement extends Fit {
  batchId: number;
  index: number;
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
  /** The job attributes that any machine's expressions read. Shapes must tell jobs apart by them. */
  readonly readByMachines = new Set<string>();
  /** Whether the last pass stopped for its budget. */
  unfinished = false;
  private readonly open = new Set<Offer>();
  private readonly coresInUse = new Map<string, number>();
  private openings = 0;

  /** Says whether the machine reads job attributes that none did before. If so, every job must be queued afresh. */
  learnFrom(offer: Offer): boolean {
    const before = this.readByMachines.size;
    for (const key of offer.jobAttributesRead()) this.readByMachines.add(key);
    return this.readByMachines.size > before;
  }

  /** The machine takes work, and may have more to give than before. */
  openOffer(offer: Offer): void {
    offer.openedAt = ++this.openings;
    this.open.add(offer);
  }

  closeOffer(offer: Offer): void {
    this.open.delete(offer);
  }

  isOpen(offer: Offer): boolean {
    return this.open.has(offer);
  }

  /** Forgets which shapes were refused, since clauses on the clock or on sensors may have turned. */
  reconsider(): void {
    // Starting over in the middle of a long search could keep the last shapes from ever being tried.
    if (!this.unfinished) for (const offer of this.open) offer.openedAt = ++this.openings;
  }

  countCores(owner: string, change: number): void {
    const cores = this.coresOf(owner) + change;
    if (cores === 0) this.coresInUse.delete(owner);
    else this.coresInUse.set(owner, cores);
  }

  coresOf(owner: string): number {
    return this.coresInUse.get(owner) ?? 0;
  }

  /**
   * Offers each free core to the user who has the fewest. The caller must take each placed job out of the queue,
   * and update the machine, before it asks for the next.
   */
  *placements(context: Context, budget: Budget): Generator<Placement> {
    const pass = new Pass(this.open, context);
    const turns = new Map([...this.queue.byOwner.keys()].map((owner) => [owner, 0]));
    this.unfinished = false;
    for (let placed = 0; this.open.size > 0 && turns.size > 0;) {
      const { owner, lane } = this.nextTurn(turns);
      const fit = lane && pass.bestFor(lane.shape);
      if (!lane) {
        turns.delete(owner);
      } else if (fit) {
        yield { ...fit, batchId: lane.batchId, index: lane.indices.first ?? 0 };
        pass.notePlacement();
        placed++;
      } else {
        lane.shape.refusedUpTo = this.openings;
      }
      this.unfinished = placed >= budget.placements || pass.work >= budget.work;
      if (this.unfinished) return;
    }
  }

  /** `turns` holds how many of each user's lanes are known to have no machine. */
  private nextTurn(turns: Map<string, number>): { owner: string; lane: Lane | undefined } {
    const owner = [...turns.keys()].reduce((least, next) => (this.coresOf(next) < this.coresOf(least) ? next : least));
    const lanes = this.queue.byOwner.get(owner) ?? [];
    let at = turns.get(owner) ?? 0;
    while (lanes[at]?.shape.refusedUpTo === this.openings) at++;
    turns.set(owner, at);
    return { owner, lane: lanes[at] };
  }
}
