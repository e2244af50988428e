import {
  type ClassAd,
  compile,
  type Compiled,
  conjuncts,
  type Context,
  isTrue,
  printExpr,
  references,
} from "@/lib/classad";
import { type Resources, VOLATILE_ATTRIBUTES } from "@/lib/model";
import type { Reservation } from "./gangs/reservation";
import type { Posting } from "./posting";

/** The machine attributes that some expression reads, in lower case. */
export type Projection = readonly string[];

/** Stands for all of a job's attributes, where it cannot be known which ones are read. */
export const EVERY_ATTRIBUTE = "*";

/** A machine as the matchmaker sees it. A change to its ad makes a new offer. */
export class Offer {
  /** When it last became a better prospect, on the matchmaker's own count. */
  openedAt = 0;
  /** Set while a gang is gathering cores here. */
  reservation: Reservation | undefined;
  private readonly classes = new WeakMap<Projection, string | null>();
  private read: string[] | undefined;
  private lasting: Compiled[] | undefined;
  private refusal: { context: Context; free: Resources } | undefined;

  constructor(
    readonly name: string,
    readonly ad: ClassAd,
    private readonly machine: { free: Resources },
    /** Set for a machine that cannot isolate jobs, and so runs only this user's. */
    readonly onlyOwner: string | undefined,
    /** Set if its room is kept for these users. START enforces that; this is for explanations. */
    readonly keptFor?: string[],
    /** Set for a pilot's machine. */
    readonly posting?: Posting,
  ) {}

  /** Whether its room prefers some jobs to others. */
  get hasPreferences(): boolean {
    return (this.ad.get("Rank")?.kind ?? "literal") !== "literal";
  }

  get free(): Resources {
    return this.machine.free;
  }

  /** Machines of one class look the same through the projection. Null if what it shows of this one can change. */
  classUnder(projection: Projection): string | null {
    let known = this.classes.get(projection);
    if (known === undefined) this.classes.set(projection, (known = this.classify(projection)));
    return known;
  }

  /** Whether its policy lets the job start. One that reads nothing of jobs, and says no, is asked only once in a pass. */
  admits(job: ClassAd, context: Context): boolean {
    if (this.refusal?.context === context && this.refusal.free === this.free) return false;
    const admits = isTrue(this.ad.evaluate("Requirements", job, context));
    if (!admits && this.jobAttributesRead().length === 0) this.refusal = { context, free: this.free };
    return admits;
  }

  /** The clauses of START whose answer to a job does not change with the clock, the owner or the load. */
  lastingTerms(): Compiled[] {
    const start = this.ad.get("Start");
    return (this.lasting ??= (start ? conjuncts(start) : [])
      .filter((clause) => {
        const { my, bare, impure, opaque } = references(clause);
        return !impure && !opaque && this.classify([...my, ...bare]) !== null;
      })
      .map((clause) => compile(clause)));
  }

  /** The job attributes that this machine's expressions may read. */
  jobAttributesRead(): string[] {
    return (this.read ??= this.ad.all().flatMap(({ expr }) => {
      if (expr.kind === "literal") return [];
      const { target, bare, opaque } = references(expr);
      return opaque ? [EVERY_ATTRIBUTE] : [...target, ...[...bare].filter((key) => !this.ad.find(key))];
    }));
  }

  private classify(projection: Projection): string | null {
    const texts: string[] = [];
    for (const key of projection) {
      const expr = this.ad.find(key)?.expr;
      if (VOLATILE_ATTRIBUTES.has(key) || (expr && expr.kind !== "literal")) return null;
      texts.push(expr ? printExpr(expr) : "");
    }
    return texts.join("\n");
  }
}
