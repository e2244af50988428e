import type { Context } from "@/lib/classad";
import type { Resources } from "@/lib/model";
import type { Offer } from "./offer";
import type { Lane } from "./queue";
import { rankFrom, type Shape } from "./shape";
import type { Term } from "./terms";

export interface Fit {
  offer: Offer;
  needs: Resources;
}

/** What it would cost to start a job on a machine: lower is better, and Infinity holds the job back from it. */
export type Judge = (offer: Offer) => number;
/** Undefined where nothing is known that would tell machines apart. */
export type Judges = (lane: Lane) => Judge | undefined;

interface Ranking {
  offers: Offer[];
  /** If not, placing a job can change the order. */
  stable: boolean;
}

/** One pass's search for machines. Machines only fill up during a pass, so no shape tries one twice in vain. */
export class Pass {
  /** Machines looked at so far. */
  work = 0;
  private readonly rankings = new Map<Term | Judge | undefined, Ranking>();
  private readonly limited = new Set<Shape>();
  private readonly cursors = new Map<Shape | Judge, { ranking: Ranking; at: number }>();

  constructor(
    private readonly open: ReadonlySet<Offer>,
    private readonly context: Context,
  ) {}

  /** The machine of the highest rank that takes a job of this shape now, or `limited` if only `mostCpus` stands in the way. */
  bestFor(shape: Shape, mostCpus: number, judged?: { judge: Judge; lane: Lane }): Fit | "limited" | undefined {
    const refusedUpTo = Math.max(shape.refusedUpTo, judged?.lane.refusedUpTo ?? -1);
    const ranking = this.rankingBy(shape.rank, judged?.judge, refusedUpTo);
    const kept = this.cursors.get(judged?.judge ?? shape);
    const cursor = kept?.ranking === ranking ? kept : { ranking, at: 0 };
    this.cursors.set(judged?.judge ?? shape, cursor);
    for (let offer = ranking.offers[cursor.at]; offer; offer = ranking.offers[++cursor.at]) {
      if (offer.openedAt <= refusedUpTo || !this.open.has(offer)) continue;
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

  /** A judge is one lane's own. */
  private rankingBy(rank: Term | undefined, judge: Judge | undefined, refusedUpTo: number): Ranking {
    let ranking = this.rankings.get(judge ?? rank);
    if (ranking) return ranking;
    const offers = unreservedFirst(judge ? this.cheapestFirst(judge, refusedUpTo) : this.open);
    ranking = rank ? this.sortedBy(rank, offers) : { offers, stable: true };
    this.rankings.set(judge ?? rank, ranking);
    return ranking;
  }

  private cheapestFirst(judge: Judge, refusedUpTo: number): Offer[] {
    const fresh: Offer[] = [];
    for (const offer of this.open) if (offer.openedAt > refusedUpTo) fresh.push(offer);
    this.work += fresh.length;
    return cheapestFirst(fresh, judge);
  }

  /** The sort is stable, so machines of equal rank keep their order. */
  private sortedBy(rank: Term, unranked: Offer[]): Ranking {
    const ranked = unranked.map((offer) => ({ offer, value: rankFrom(rank.valueOn(offer, this.context)) }));
    this.work += ranked.length;
    const offers = ranked.sort((one, other) => other.value - one.value).map(({ offer }) => offer);
    return { offers, stable: offers.every((offer) => rank.isStableOn(offer)) };
  }
}

/** Without those that the job is held back from. */
export function cheapestFirst(offers: Offer[], judge: Judge): Offer[] {
  return offers
    .map((offer) => ({ offer, cost: judge(offer) }))
    .filter(({ cost }) => cost < Infinity)
    .sort((one, other) => one.cost - other.cost)
    .map(({ offer }) => offer);
}

/** On a reserved machine a job may be evicted. */
function unreservedFirst(offers: Iterable<Offer>): Offer[] {
  const [plain, reserved]: [Offer[], Offer[]] = [[], []];
  for (const offer of offers) (offer.reservation ? reserved : plain).push(offer);
  return reserved.length > 0 ? plain.concat(reserved) : plain;
}
