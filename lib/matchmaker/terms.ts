import { LRUCache } from "lru-cache";
import { type ClassAd, compile, type Compiled, type Context, evaluate, type Expr, type Value } from "@/lib/classad";
import type { Offer, Projection } from "./offer";
import { emptyReach, keyOfJobSide, reachExpression, textOf } from "./reach";

/** One clause, rank or request of a job, which is evaluated once for each class of machine. */
export class Term {
  private readonly values = new Map<string, Value>();

  constructor(
    private readonly compiled: Compiled,
    private readonly job: ClassAd,
    /** Absent if no value can be kept. */
    private readonly projection: Projection | undefined,
  ) {}

  isStableOn(offer: Offer): boolean {
    return this.projection !== undefined && offer.classUnder(this.projection) !== null;
  }

  valueOn(offer: Offer, context: Context): Value {
    const machineClass = this.projection ? offer.classUnder(this.projection) : null;
    if (machineClass === null) return evaluate(this.compiled, this.job, offer.ad, context);
    const kept = this.values.get(machineClass);
    if (kept !== undefined || this.values.has(machineClass)) return kept;
    const value = evaluate(this.compiled, this.job, offer.ad, context);
    // Classes of machines that have since changed would otherwise pile up.
    if (this.values.size > 50_000) this.values.clear();
    this.values.set(machineClass, value);
    return value;
  }
}

/** Jobs of different shapes mostly have clauses in common, and then share the work. */
export class Terms {
  private readonly terms = new LRUCache<string, Term>({ max: 5_000 });
  private readonly projections = new LRUCache<string, Projection>({ max: 1_000 });

  of(expr: Expr, job: ClassAd): Term {
    const reach = emptyReach();
    reachExpression(reach, expr, (key) => job.find(key)?.expr);
    if (reach.impure || reach.opaque) return new Term(compile(expr), job, undefined);
    const key = `${textOf(expr)}\n${keyOfJobSide(reach)}`;
    const term = this.terms.get(key) ?? new Term(compile(expr), job, this.projection([...reach.machine].sort()));
    this.terms.set(key, term);
    return term;
  }

  private projection(keys: string[]): Projection {
    const projection = this.projections.get(keys.join("\n")) ?? keys;
    this.projections.set(keys.join("\n"), projection);
    return projection;
  }
}
