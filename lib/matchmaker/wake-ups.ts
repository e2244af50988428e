import type { Context } from "@/lib/classad";
import { fits, minus, type Resources } from "@/lib/model";
import { Matchmaker } from "./matchmaker";
import { Offer } from "./offer";
import { cheapestFirst, type Judges } from "./pass";
import { Shape } from "./shape";
import { Shares } from "./shares";

/** Machines looked at in one round. */
const MOST_WORK = 200_000;
const RETRY_MS = 30_000;

interface Prospect {
  offer: Offer;
  free: Resources;
}

/**
 * The sleepers that the queue has work for, up to `most`. The queue is first laid, on paper, over the machines that are
 * `coming` without a wake-up, and then over the sleepers in their order, filling each before the next.
 */
export function worthWaking(
  { queue, shares }: Matchmaker,
  coming: Offer[],
  sleepers: Offer[],
  most: number,
  context: Context,
  judges: Judges,
): Offer[] {
  const now = context.nowSeconds * 1000;
  const prospects = new Map(
    [...coming, ...sleepers].map((offer): [Offer, Prospect] => [offer, { offer, free: offer.free }]),
  );
  const [asleep, chosen, allowance] = [new Set(sleepers), new Set<Offer>(), new Allowance(shares)];
  let work = 0;
  for (const lane of [...queue.byOwner.values()].flat()) {
    const { shape, indices } = lane;
    if (shape.wakesNothingUntil > now) continue;
    const judge = judges(lane);
    const order = [coming, sleepers].flatMap((offers) => (judge ? cheapestFirst(offers, judge) : offers));
    let left = indices.size;
    for (const prospect of order.flatMap((offer) => prospects.get(offer) ?? [])) {
      if (left === 0) break;
      const placed = fill(prospect, shape, left, allowance, context);
      left -= placed;
      if (placed > 0 && asleep.has(prospect.offer) && chosen.add(prospect.offer).size === most) return [...chosen];
    }
    // Or a queue of jobs that nothing suits would use up every round before the others were reached.
    if (left === indices.size && order.length === prospects.size) shape.wakesNothingUntil = now + RETRY_MS;
    if ((work += prospects.size) > MOST_WORK) break;
  }
  return [...chosen];
}

/** Gives how many of the jobs the machine would take. */
function fill(prospect: Prospect, shape: Shape, jobs: number, allowance: Allowance, context: Context): number {
  const needs = shape.needsOn(prospect.offer, context, prospect.free);
  let placed = 0;
  for (; needs && placed < jobs && fits(needs, prospect.free) && allowance.take(shape, needs.cpus); placed++)
    prospect.free = minus(prospect.free, needs);
  return placed;
}

/** What the limits on users, groups and licences leave, as jobs are placed on paper. */
class Allowance {
  private readonly taken = new Map<string, number>();

  constructor(private readonly shares: Shares) {}

  take({ outline: { owner }, limits }: Shape, cpus: number): boolean {
    const { own, group } = this.shares.roomFor(owner);
    const claims = [
      { key: `user ${owner}`, amount: cpus, room: own },
      { key: `group ${this.shares.groupOf(owner)?.name}`, amount: cpus, room: group },
      ...this.shares.rules.limits
        .filter(({ name }) => limits.has(name))
        .map(({ name, count }) => ({
          key: `limit ${name}`,
          amount: limits.get(name) ?? 0,
          room: count - this.shares.inUse(name),
        })),
    ].map((claim) => ({ ...claim, total: (this.taken.get(claim.key) ?? 0) + claim.amount }));
    if (claims.some(({ total, room }) => total > room)) return false;
    for (const { key, total } of claims) this.taken.set(key, total);
    return true;
  }
}
