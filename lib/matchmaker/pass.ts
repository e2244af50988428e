import type { Context } from "@/lib/classad";
import type { Resources } from "@/lib/model";
import type { Offer } from "./offer";
import { rankFrom, type Shape } from "./shape";
import type { Term } from "./terms";

export interface Fit {
  offer: Offer;
  needs: Resources;
}

interface Ranking {
  offers: Offer[];
  /** If not, placing a job can change the order. */
  stable: boolean;
}

/** One pass's search for machines. Machines only fill up during a pass, so no shape tries one twice in vain. */
export class Pass {
  /** Machines looked at so far. */
  work = 0;
  private readonly rankings = new Map<Term | undefined, Ranking>();
  private readonly limited = new Set<Shape>();
  private readonly cursors = new Map<Shape, { ranking: Ranking; at: number }>();

  constructor(
    private readonly open: ReadonlySet<Offer>,
    private readonly context: Context,
  ) {}

  /** The machine of the highest rank that takes a job of this shape now, or `limited` if only `mostCpus` stands in the way. */
  bestFor(shape: Shape, mostCpus: number): Fit | "limited" | undefined {
    const ranking = this.rankingBy(shape.rank);
    const kept = this.cursors.get(shape);
    const cursor = kept?.ranking === ranking ? kept : { ranking, at: 0 };
    this.cursors.set(shape, cursor);
    for (let offer = ranking.offers[cursor.at]; offer; offer = ranking.offers[++cursor.at]) {
      if (offer.openedAt <= shape.refusedUpTo || !this.open.has(offer)) continue;
      this.work++;
      const needs = shape.needsOn(offer, this.context);
      if (needs && needs.cpus <= mostCpus) return { offer, needs };
      if (needs) this.limited.add(shape);
    }
    return this.limited.has(shape) ? "limited" : undefined;
  }

  notePlacement(): void {
    for (const [rank, { stable }] of this.rankings) if (!stable) this.rankings.delete(rank);
  }

  private rankingBy(rank: Term | undefined): Ranking {
    const ranking =
      this.rankings.get(rank) ?? (rank ? this.sortedBy(rank) : { offers: this.unreservedFirst(), stable: true });
    this.rankings.set(rank, ranking);
    return ranking;
  }

  /** On a reserved machine a job may be evicted. */
  private unreservedFirst(): Offer[] {
    const [plain, reserved]: [Offer[], Offer[]] = [[], []];
    for (const offer of this.open) (offer.reservation ? reserved : plain).push(offer);
    return reserved.length > 0 ? plain.concat(reserved) : plain;
  }

  private sortedBy(rank: Term): Ranking {
    const ranked = this.unreservedFirst().map((offer) => ({
      offer,
      value: rankFrom(rank.valueOn(offer, this.context)),
    }));
    this.work += ranked.length;
    const offers = ranked.sort((one, other) => other.value - one.value).map(({ offer }) => offer);
    return { offers, stable: offers.every((offer) => rank.isStableOn(offer)) };
  }
}
