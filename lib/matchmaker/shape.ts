import {
  ClassAd,
  conjuncts,
  type Context,
  evaluate,
  type Expr,
  isTrue,
  toNumber,
  type Value,
  type WorkBudget,
} from "@/lib/classad";
import {
  type Capability,
  fits,
  type Gang,
  type Instant,
  jobAttribute,
  jobAttributeNames,
  type JobView,
  limitsIn,
  needsIn,
  ORDINARY_STEPS,
  PARALLEL_UNIVERSE,
  readGang,
  REQUEST_NAMES,
  type Resources,
  runAtIn,
  soundAttribute,
} from "@/lib/model";
import { type TimeLimits, timeLimitsOf } from "./gangs/host";
import { EVERY_ATTRIBUTE, type Offer } from "./offer";
import { needsUnder, type PilotNeeds } from "./pilot-limits";
import { emptyReach, keyOfJobSide, reachAttribute } from "./reach";
import type { LimitUse } from "./shares";
import type { Term, Terms } from "./terms";
import type { WorkBudgets } from "./work-budgets";

/** The attributes of a job that bear on matching. Jobs with the same key match the same machines. */
export interface Outline {
  key: string;
  owner: string;
  attributes: Map<string, Expr>;
  /** Machines that its batch keeps away from. */
  avoided: string[];
  /** With an outline for one rank, or for each run of nodes that are alike. */
  gang?: { spec: Gang; parts: { outline: Outline; count: number }[] };
}

const MATCHING_KEYS = [
  "owner",
  "requirements",
  "rank",
  "concurrencylimits",
  "gleanerwalltime",
  "gleanerneeds",
  "gleanersoftwareplatforms",
  "acceptseviction",
  "tightlycoupled",
  "successcheckpointexitcode",
  "whentotransferoutput",
  "wantsnapshots",
  "startanywhere",
  "jobuniverse",
  "runat",
  "outlastedseconds",
  "gleanergapneeded",
  ...REQUEST_NAMES.map((name) => name.toLowerCase()),
];

/** Throws a refusal if the job's own requests or requirements make no sense. */
export function outlineOf(job: JobView, readByMachines: ReadonlySet<string>): Outline {
  const own = outlineOfNode(job, readByMachines);
  const spec = readGang(job.settings);
  if (!spec) return own;
  const parts = spec.kind === "ranks" ? [{ outline: own, count: spec.count }] : [];
  for (const { index, count } of spec.kind === "nodes" ? spec.parts : []) {
    const outline = outlineOfNode({ ...job, settings: job.settings.plan.job(index) }, readByMachines);
    const last = parts.at(-1);
    if (last?.outline.key === outline.key) last.count += count;
    else parts.push({ outline, count });
  }
  const key = JSON.stringify([{ ...spec, parts: parts.map(({ outline, count }) => [outline.key, count]) }]);
  return { ...own, key, gang: { spec, parts } };
}

function outlineOfNode(job: JobView, readByMachines: ReadonlySet<string>): Outline {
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

/** The outline of an attempt that needs one more capability than its job does. */
export function alsoNeeding(outline: Outline, capability: Capability): Outline {
  const own = outline.attributes.get("gleanerneeds");
  const value = [...needsIn(own?.kind === "literal" ? own.value : undefined), capability].join(",");
  const attributes = new Map(outline.attributes).set("gleanerneeds", { kind: "literal", value });
  return { ...outline, key: `${outline.key}\n${capability}`, attributes };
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

export class Shape implements PilotNeeds {
  /** Set once its expressions have thrown, or have spent their user's budget. From then on it matches nothing. */
  fault: { error: unknown } | undefined;
  /** No machine that was open at this count of the matchmaker's would take it. */
  refusedUpTo = -1;
  /** No sleeping machine would take it, so it is not tried on them again until then. */
  wakesNothingUntil: Instant = 0;
  readonly limits: LimitUse;
  readonly timeLimits: TimeLimits;
  /** For a gang. */
  readonly parts: { shape: Shape; count: number }[];
  readonly isTightlyCoupled: boolean;
  readonly savesState: boolean;
  /** Its user would rather it took its chance than waited for a better gap. */
  readonly startsAnywhere: boolean;
  readonly runAt: string | undefined;
  readonly isParallel: boolean;
  readonly outlastedMs: number;
  /** What the machine's agent must offer. */
  private readonly capabilities: string[];
  /** For a job with software, or a build, the only platforms on which it can run. */
  /** For jobs that have lost their work again and again, and so go only to the safest machines. */
  readonly gapNeededSeconds: number | undefined;
  private readonly platforms: string[] | undefined;
  private readonly ad = new ClassAd();
  private readonly budget: WorkBudget;
  /** Its attributes that a machine's policy would have to work out, and not merely read. */
  private readonly computedKeys: string[];
  private readonly rank: Term | undefined;
  private readonly clauses: Term[];
  private readonly requests: Term[];
  private readonly fixedNeeds: Resources | undefined;

  constructor(
    readonly outline: Outline,
    terms: Terms,
    private readonly budgets: WorkBudgets,
    /** The gang of which it is a part. */
    private readonly whole?: Shape,
  ) {
    this.budget = budgets.of(outline.owner);
    for (const [key, expr] of outline.attributes) this.ad.set(key, expr);
    this.computedKeys = this.ad
      .all()
      .flatMap(({ name, steps }) => (steps > 1 || this.ad.get(name)?.kind !== "literal" ? name : []));
    const expr = (name: string): Expr => this.ad.get(name) ?? { kind: "literal", value: undefined };
    const requests = REQUEST_NAMES.map(expr);
    this.clauses = conjuncts(expr("Requirements")).map((clause) => terms.of(clause, this.ad));
    this.rank = expr("Rank").kind === "literal" ? undefined : terms.of(expr("Rank"), this.ad);
    const read = (name: string): Value => this.ad.evaluate(name, undefined, { nowSeconds: 0 });
    this.limits = limitsOf(read("ConcurrencyLimits"));
    this.timeLimits = timeLimitsOf(read);
    this.isTightlyCoupled = read("TightlyCoupled") === true;
    this.savesState =
      read("SuccessCheckpointExitCode") !== undefined || read("WhenToTransferOutput") === "ON_EXIT_OR_EVICT";
    this.startsAnywhere = read("StartAnywhere") === true;
    this.runAt = runAtIn(read("RunAt"));
    this.isParallel = read("JobUniverse") === BigInt(PARALLEL_UNIVERSE);
    this.outlastedMs = (toNumber(read("OutlastedSeconds")) || 0) * 1000;
    this.gapNeededSeconds = toNumber(read("GleanerGapNeeded")) || undefined;
    this.capabilities = needsIn(read("GleanerNeeds"));
    const platforms = read("GleanerSoftwarePlatforms");
    this.platforms = typeof platforms === "string" ? platforms.split(",") : undefined;
    this.parts =
      outline.gang?.parts.map((part) => ({
        shape: new Shape(part.outline, terms, budgets, this),
        count: part.count,
      })) ?? [];
    this.requests = requests.map((request) => terms.of(request, this.ad));
    this.fixedNeeds = needsFrom(requests.map((request) => (request.kind === "literal" ? request.value : undefined)));
  }

  /** What one job would take from the machine, if it can start there now. */
  needsOn(offer: Offer, context: Context, free = offer.free): Resources | undefined {
    const needs = this.ownDemandOn(offer, context, free);
    return needs && this.isAdmittedBy(offer, needs, context) ? needs : undefined;
  }

  /** By the machine's policy, and by any reservation on it. */
  isAdmittedBy(offer: Offer, needs: Resources, context: Context): boolean {
    if (!this.isAllowedBy(offer, context)) return false;
    return offer.reservation?.admits(this, [{ offer, needs }], context.nowSeconds * 1000) !== false;
  }

  /** The same, if they suit each other and the machine has that much free, whatever is reserved. */
  demandOn(offer: Offer, context: Context, free: Resources): Resources | undefined {
    const needs = this.ownDemandOn(offer, context, free);
    return needs && this.isAllowedBy(offer, context) ? needs : undefined;
  }

  /** The same, whatever the machine's policy says just now. */
  ownDemandOn(offer: Offer, context: Context, free: Resources): Resources | undefined {
    if (offer.onlyOwner !== undefined && offer.onlyOwner !== this.outline.owner) return undefined;
    if (this.outline.avoided.includes(offer.name)) return undefined;
    for (const name of this.capabilities) if (!offer.capabilities.offered.includes(name)) return undefined;
    if (this.platforms && !this.platforms.includes(offer.softwarePlatform)) return undefined;
    const asked = this.askedOf(offer, context);
    const needs = asked && needsUnder(offer.pilotLimits, this, asked, context.nowSeconds * 1000);
    if (!needs || !fits(needs, free)) return undefined;
    const suits = this.tried(1, () => this.clauses.every((clause) => isTrue(clause.valueOn(offer, context))));
    return suits ? needs : undefined;
  }

  /** Whether the job's own view of the machine changes only when the machine does. */
  isStableOn(offer: Offer): boolean {
    const isStable = (term: Term): boolean => term.isStableOn(offer);
    return !offer.pilotLimits && this.clauses.every(isStable) && (!!this.fixedNeeds || this.requests.every(isStable));
  }

  /** Takes out of `slots` many of the open machines that can never meet its requirements. */
  sift(slots: number[], context: Context): void {
    this.tried(slots.length, () => this.clauses.forEach((clause) => clause.sift(slots, context)));
    if (this.fault) slots.length = 0;
  }

  get hasRank(): boolean {
    return this.rank !== undefined;
  }

  /** How much the job would like the machine. */
  rankOn(offer: Offer, context: Context): number {
    return this.rank ? rankFrom(this.tried(1, () => this.rank?.valueOn(offer, context))) : 0;
  }

  /** The same for many open machines at once. NaN stands where only `rankOn` can tell. The next `ranksAt` or `sift` of any shape writes over them. */
  ranksAt(slots: number[], context: Context): Float64Array | undefined {
    return this.tried(slots.length, () => this.rank?.columnAt(slots, context).numbers);
  }

  hasStableRankOn(offer: Offer): boolean {
    return this.rank?.isStableOn(offer) ?? true;
  }

  get leastCpus(): number {
    return this.fixedNeeds?.cpus ?? 1;
  }

  askedOf(offer: Offer, context: Context): Resources | undefined {
    return (
      this.fixedNeeds ?? this.tried(1, () => needsFrom(this.requests.map((request) => request.valueOn(offer, context))))
    );
  }

  isAlwaysRefusedBy(offer: Offer, context: Context): boolean {
    const isRefused = (): boolean =>
      offer.lastingTerms().some((term) => !isTrue(evaluate(term, offer.ad, this.ad, context)));
    return this.judgedBy(offer, isRefused) ?? true;
  }

  /** How much the machine's room would like a job of this shape. */
  rankedBy(offer: Offer, context: Context): number {
    return rankFrom(this.judgedBy(offer, () => offer.ad.evaluate("Rank", this.ad, context)));
  }

  private isAllowedBy(offer: Offer, context: Context): boolean {
    return this.judgedBy(offer, () => offer.admits(this.ad, context)) === true;
  }

  /** A machine's own expressions are the admin's, so the user pays only if they may work out one of the job's. */
  private judgedBy<Result>(offer: Offer, task: () => Result): Result | undefined {
    const isRead = (key: string): boolean => key === EVERY_ATTRIBUTE || this.computedKeys.includes(key);
    return this.computedKeys.length > 0 && offer.jobAttributesRead().some(isRead) ? this.tried(1, task) : task();
  }

  /** Evaluates the job's expressions on so many machines. It never throws, so that a pass always reaches other jobs. */
  private tried<Result>(machines: number, task: () => Result): Result | undefined {
    if (this.fault) return undefined;
    try {
      return this.budget.run(machines * ORDINARY_STEPS.match, task);
    } catch (error) {
      const queued = this.whole ?? this;
      this.fault = queued.fault = { error };
      this.budgets.faultyShapes.add(queued);
      return undefined;
    }
  }
}

/** A rank that is not a number would leave the order of machines undefined. */
export const rankFrom = (value: Value): number => toNumber(value) || 0;

/** From the value of a job's `ConcurrencyLimits`. */
export function limitsOf(text: Value): LimitUse {
  return (typeof text === "string" && limitsIn(text)) || new Map();
}
