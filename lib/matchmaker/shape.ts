import { ClassAd, conjuncts, type Context, type Expr, isTrue, toNumber, type Value } from "@/lib/classad";
import {
  fits,
  type Instant,
  jobAttribute,
  jobAttributeNames,
  type JobView,
  limitsIn,
  REQUEST_NAMES,
  type Resources,
  soundAttribute,
} from "@/lib/model";
import { EVERY_ATTRIBUTE, type Offer } from "./offer";
import { emptyReach, keyOfJobSide, reachAttribute } from "./reach";
import type { LimitUse } from "./shares";
import type { Term, Terms } from "./terms";

/** The attributes of a job that bear on matching. Jobs with the same key match the same machines. */
export interface Outline {
  key: string;
  owner: string;
  attributes: Map<string, Expr>;
  /** Machines that its batch keeps away from. */
  avoided: string[];
}

const MATCHING_KEYS = [
  "owner",
  "requirements",
  "rank",
  "concurrencylimits",
  ...REQUEST_NAMES.map((name) => name.toLowerCase()),
];

/** Throws a refusal if the job's own requests or requirements make no sense. */
export function outlineOf(job: JobView, readByMachines: ReadonlySet<string>): Outline {
  const reach = emptyReach();
  for (const key of MATCHING_KEYS) reachAttribute(reach, key, (next) => jobAttribute(job, next));
  const readsAll = reach.opaque || readByMachines.has(EVERY_ATTRIBUTE);
  for (const name of readsAll ? jobAttributeNames(job) : readByMachines) {
    // A room's policy may start to read an attribute long after the batch was accepted.
    reachAttribute(reach, name.toLowerCase(), (next) => soundAttribute(job, next));
  }
  const avoided = job.batch.memo.avoided?.map(({ machine }) => machine) ?? [];
  return { key: [keyOfJobSide(reach), ...avoided].join("\n"), owner: job.batch.owner, attributes: reach.job, avoided };
}

/** Rounds the four requests up to whole units. If one is not a number, the job cannot run there. */
export function needsFrom(requests: Value[]): Resources | undefined {
  const amounts = requests.map((value) =>
    typeof value === "bigint" || typeof value === "number" ? Math.ceil(Number(value)) : NaN,
  );
  if (amounts.some(Number.isNaN)) return undefined;
  const [cpus = 0, memoryMiB = 0, diskKiB = 0, gpus = 0] = amounts.map((amount) => Math.max(amount, 0));
  return { cpus: Math.max(cpus, 1), memoryMiB, diskKiB, gpus };
}

export class Shape {
  /** No machine that was open at this count of the matchmaker's would take it. */
  refusedUpTo = -1;
  /** No sleeping machine would take it, so it is not tried on them again until then. */
  wakesNothingUntil: Instant = 0;
  readonly rank: Term | undefined;
  readonly limits: LimitUse;
  private readonly ad = new ClassAd();
  private readonly clauses: Term[];
  private readonly requests: Term[];
  private readonly fixedNeeds: Resources | undefined;

  constructor(
    readonly outline: Outline,
    terms: Terms,
  ) {
    for (const [key, expr] of outline.attributes) this.ad.set(key, expr);
    const expr = (name: string): Expr => this.ad.get(name) ?? { kind: "literal", value: undefined };
    const requests = REQUEST_NAMES.map(expr);
    this.clauses = conjuncts(expr("Requirements")).map((clause) => terms.of(clause, this.ad));
    this.rank = expr("Rank").kind === "literal" ? undefined : terms.of(expr("Rank"), this.ad);
    this.limits = limitsOf(this.ad.evaluate("ConcurrencyLimits", undefined, { nowSeconds: 0 }));
    this.requests = requests.map((request) => terms.of(request, this.ad));
    this.fixedNeeds = needsFrom(requests.map((request) => (request.kind === "literal" ? request.value : undefined)));
  }

  /** What one job would take from the machine, if they suit each other and it has that much free. */
  needsOn(offer: Offer, context: Context, free = offer.free): Resources | undefined {
    if (offer.onlyOwner !== undefined && offer.onlyOwner !== this.outline.owner) return undefined;
    if (this.outline.avoided.includes(offer.name)) return undefined;
    const needs = this.fixedNeeds ?? needsFrom(this.requests.map((request) => request.valueOn(offer, context)));
    if (!needs || !fits(needs, free)) return undefined;
    if (!this.clauses.every((clause) => isTrue(clause.valueOn(offer, context)))) return undefined;
    return isTrue(offer.ad.evaluate("Requirements", this.ad, context)) ? needs : undefined;
  }

  /** How much the machine's room would like a job of this shape. */
  rankedBy(offer: Offer, context: Context): number {
    return rankFrom(offer.ad.evaluate("Rank", this.ad, context));
  }
}

/** A rank that is not a number would leave the order of machines undefined. */
export const rankFrom = (value: Value): number => toNumber(value) || 0;

/** From the value of a job's `ConcurrencyLimits`. */
export function limitsOf(text: Value): LimitUse {
  return (typeof text === "string" && limitsIn(text)) || new Map();
}
