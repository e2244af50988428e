import { LRUCache } from "lru-cache";
import {
  binaryColumn,
  childrenOf,
  type ClassAd,
  type Column,
  columnTypeOf,
  compile,
  type Compiled,
  conditionalColumn,
  constantColumn,
  type Context,
  evaluate,
  type Expr,
  isTrue,
  numberInColumn,
  type Scalar,
  sizeOf,
  unaryColumn,
  type Value,
  withoutBrackets,
  worksOnColumns,
} from "@/lib/classad";
import type { AttributeColumn } from "./attribute-table";
import type { Offer } from "./offer";
import type { OpenOffers } from "./open-offers";
import { OperandStack } from "./operand-stack";
import { NO_CLASS, Projection } from "./projection";
import { emptyReach, keyOfJobSide, reachExpression, textOf } from "./reach";

/** A larger expression is not taken apart, since each part is analysed afresh. */
const MOST_STEPS = 300;

/** One clause, rank or request of a job, or a part of one. It is evaluated once for each class of machine. */
export class Term {
  /** By class. UNDEFINED is kept as null. */
  private readonly values = new Map<number, NonNullable<Value> | null>();
  /** By class, as a column has them. Infinity where that is yet to be worked out. */
  private numbers = new Float64Array(0);
  private type: Column["type"] | undefined;
  private generation = 0;
  private compiledOnce: Compiled | undefined;
  private parts: (Term | Scalar)[] | undefined;

  constructor(
    private readonly expr: Expr,
    private readonly job: ClassAd,
    /** Absent if no value can be kept. */
    private readonly projection: Projection | undefined,
    private readonly terms: Terms,
  ) {}

  private get compiled(): Compiled {
    return (this.compiledOnce ??= compile(this.expr));
  }

  isStableOn(offer: Offer): boolean {
    return this.projection !== undefined && this.projection.classOf(offer) !== NO_CLASS;
  }

  valueOn(offer: Offer, context: Context): Value {
    const machineClass = this.projection?.classOf(offer) ?? NO_CLASS;
    if (machineClass === NO_CLASS) return evaluate(this.compiled, this.job, offer.ad, context);
    this.followProjection();
    const kept = this.values.get(machineClass);
    if (kept !== undefined) return kept ?? undefined;
    const value = evaluate(this.compiled, this.job, offer.ad, context);
    this.values.set(machineClass, value ?? null);
    return value;
  }

  /** Takes out of `slots` the open machines on which it is quickly seen that the clause can never hold. */
  sift(slots: number[], context: Context): void {
    const { projection } = this;
    if (!projection) return;
    if (this.hasFewClasses) slots.length = this.siftByClass(slots, projection, context);
    else if (!hasCall(this.expr)) slots.length = dropZeros(slots, this.columnAt(slots, context));
  }

  /** Moves the slots that stay to the front, and counts them. */
  private siftByClass(slots: number[], projection: Projection, context: Context): number {
    const classes = projection.classesBySlot();
    const holds = new Int8Array(projection.classCount).fill(-1);
    holds[NO_CLASS] = 1;
    let kept = 0;
    for (let at = 0; at < slots.length; at++) {
      const slot = slots[at] ?? 0;
      const id = classes[slot] ?? NO_CLASS;
      if (holds[id] === -1) holds[id] = Number(isTrue(this.valueAt(slot, context)));
      // An addition, since the processor would often guess a branch wrong.
      slots[kept] = slot;
      kept += holds[id] ?? 0;
    }
    return kept;
  }

  private valueAt(slot: number, context: Context): Value {
    return evaluate(this.compiled, this.job, this.terms.open.at(slot).ad, context);
  }

  /**
   * Its values on these open machines, where they are numbers that cannot change. They lie on the stack of operands at
   * `depth`, so the next column of any term writes over them.
   */
  columnAt(slots: number[], context: Context, depth = 0): Column {
    const { expr, projection, attribute } = this;
    const numbers = this.terms.operands.at(depth, slots.length);
    if (!projection) return constantColumn(undefined, numbers);
    if (attribute && this.isJustAnAttribute)
      return { type: attribute.type ?? "number", numbers: gather(attribute.numbers, slots, numbers) };
    if (this.hasFewClasses || !isOperation(expr) || (!this.parts && sizeOf(expr) > MOST_STEPS)) {
      this.gatherByClass(slots, projection.classesBySlot(), context, numbers);
      return { type: this.type ?? "number", numbers };
    }
    const [first, second, third] = this.columnsOfParts(slots, context, depth);
    if (first && second && third) return conditionalColumn(first, second, third);
    if (first && second && expr.kind === "binary") return binaryColumn(expr.operator, first, second);
    return first && expr.kind === "unary" ? unaryColumn(expr.operator, first) : constantColumn(undefined, numbers);
  }

  private columnsOfParts(slots: number[], context: Context, depth: number): Column[] {
    const { terms, job } = this;
    this.parts ??= childrenOf(this.expr).map((part) => (part.kind === "literal" ? part.value : terms.of(part, job)));
    return this.parts.map((part, at) =>
      part instanceof Term
        ? part.columnAt(slots, context, depth + at)
        : constantColumn(part, terms.operands.at(depth + at, slots.length)),
    );
  }

  /** If it reads only one. */
  private get attribute(): AttributeColumn | undefined {
    const [key, other] = this.projection?.keys ?? [];
    return key === undefined || other !== undefined ? undefined : this.terms.open.table.columnOf(key);
  }

  private get isJustAnAttribute(): boolean {
    const { expr, job } = this;
    if (expr.kind === "name") return !job.get(expr.name);
    return expr.kind === "select" && textOf(expr.from).toLowerCase() === "target" && job.isPlain;
  }

  private get hasFewClasses(): boolean {
    return this.projection?.keys.length === 0 || this.attribute?.hasFewValues === true;
  }

  private gatherByClass(slots: number[], classes: Int32Array, context: Context, numbers: Float64Array): void {
    const byClass = this.numbersForAllClasses();
    for (let at = 0; at < slots.length; at++) {
      const slot = slots[at] ?? 0;
      const id = classes[slot] ?? NO_CLASS;
      if (byClass[id] === Infinity) byClass[id] = this.numberAt(slot, context);
      numbers[at] = byClass[id] ?? NaN;
    }
  }

  private numberAt(slot: number, context: Context): number {
    const value = this.valueAt(slot, context);
    return numberInColumn(value, (this.type ??= columnTypeOf(value)));
  }

  private numbersForAllClasses(): Float64Array {
    this.followProjection();
    const count = this.projection?.classCount ?? 0;
    if (this.numbers.length >= count) return this.numbers;
    const longer = new Float64Array(Math.ceil(1.25 * count)).fill(Infinity);
    longer.set(this.numbers);
    longer[NO_CLASS] = NaN;
    return (this.numbers = longer);
  }

  private followProjection(): void {
    if (!this.projection || this.generation === this.projection.generation) return;
    this.values.clear();
    this.numbers = new Float64Array(0);
    this.generation = this.projection.generation;
  }
}

/** Nothing may follow the loop: V8 would compile it before that had ever run, and throw the code away at each call. */
function gather(bySlot: number[], slots: number[], numbers: Float64Array): Float64Array {
  for (let at = 0; at < slots.length; at++) numbers[at] = bySlot[slots[at] ?? 0] ?? NaN;
  return numbers;
}

/** Moves the slots that stay to the front, and counts them. */
function dropZeros(slots: number[], { numbers }: Column): number {
  let kept = 0;
  for (let at = 0; at < slots.length; at++) if (numbers[at] !== 0) slots[kept++] = slots[at] ?? 0;
  return kept;
}

function isOperation(expr: Expr): boolean {
  if (expr.kind === "call") return expr.args.length === 3 && expr.name.toLowerCase() === "ifthenelse";
  return expr.kind === "binary" ? worksOnColumns(expr.operator) : expr.kind === "unary" || expr.kind === "conditional";
}

const hasCall = (expr: Expr): boolean => (expr.kind === "call" && !isOperation(expr)) || childrenOf(expr).some(hasCall);

/** Jobs of different shapes mostly have clauses in common, and then share the work. */
export class Terms {
  readonly operands = new OperandStack();
  private readonly terms = new LRUCache<string, Term>({ max: 5_000 });
  private readonly projections = new LRUCache<string, Projection>({ max: 1_000 });

  constructor(readonly open: OpenOffers) {}

  of(whole: Expr, job: ClassAd): Term {
    const expr = withoutBrackets(whole);
    const reach = emptyReach();
    reachExpression(reach, expr, (key) => job.find(key)?.expr);
    if (reach.impure || reach.opaque) return new Term(expr, job, undefined, this);
    const key = `${textOf(expr)}\n${keyOfJobSide(reach)}`;
    const term = this.terms.get(key) ?? new Term(expr, job, this.projection([...reach.machine].sort()), this);
    this.terms.set(key, term);
    return term;
  }

  private projection(keys: string[]): Projection {
    const projection = this.projections.get(keys.join("\n")) ?? new Projection(keys, this.open);
    this.projections.set(keys.join("\n"), projection);
    return projection;
  }
}
