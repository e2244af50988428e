import { compile } from "./compile";
import { Abandoned, type Context, Evaluation } from "./evaluation";
import { parseExpr } from "./parse";
import { printExpr } from "./print";
import { type Attribute, type Attributes, type Compiled, pair, valueOf } from "./scope";
import { ClassAdSyntaxError, type Expr } from "./syntax";
import { ERROR, isTrue, type Scalar, toNumber, type Value } from "./value";

/** How ads are sent and stored: each attribute's name and the text of its expression. */
export type AdTexts = Record<string, string>;

/** Named expressions. Names ignore letter case. What an ad lacks, it takes from its `base`. */
export class ClassAd implements Attributes {
  private readonly own = new Map<string, Attribute>();

  constructor(private readonly base?: ClassAd) {}

  static fromTexts(texts: AdTexts, base?: ClassAd): ClassAd {
    const ad = new ClassAd(base);
    for (const [name, text] of Object.entries(texts)) ad.set(name, parseExpr(text));
    return ad;
  }

  /** Reads `[ a = 1; b = a + 1 ]`. */
  static parse(source: string): ClassAd {
    const expr = parseExpr(source);
    if (expr.kind !== "ad") throw new ClassAdSyntaxError("an ad is written [ name = value; ... ]", 0);
    const ad = new ClassAd();
    for (const [name, value] of expr.attributes) ad.set(name, value);
    return ad;
  }

  set(name: string, expr: Expr): this {
    return this.setCompiled(name, compile(expr));
  }

  setCompiled(name: string, { expr, closure, steps }: Compiled): this {
    this.own.set(name.toLowerCase(), { name, expr, closure, steps });
    return this;
  }

  setValue(name: string, value: Scalar): this {
    return this.set(name, { kind: "literal", value });
  }

  get(name: string): Expr | undefined {
    return this.find(name.toLowerCase())?.expr;
  }

  find(key: string): Attribute | undefined {
    return this.own.get(key) ?? this.base?.find(key);
  }

  all(): Attribute[] {
    const inherited = this.base?.all().filter(({ name }) => !this.own.has(name.toLowerCase())) ?? [];
    return [...inherited, ...this.own.values()];
  }

  toTexts(): AdTexts {
    return Object.fromEntries(this.all().map(({ name, expr }) => [name, printExpr(expr)]));
  }

  evaluate(name: string, target: ClassAd | undefined, context: Context): Value {
    const attribute = this.find(name.toLowerCase());
    return attribute && evaluate(attribute, this, target, context);
  }
}

export function evaluate(compiled: Compiled, my: ClassAd, target: ClassAd | undefined, context: Context): Value {
  return orAbandoned(ERROR, () => valueOf(compiled, pair(my, target), new Evaluation(context)));
}

export function orAbandoned<T>(abandoned: T, run: () => T): T {
  try {
    return run();
  } catch (error) {
    // Tall trees that refer to each other can fill the stack before they reach a limit.
    if (error instanceof Abandoned || error instanceof RangeError) return abandoned;
    throw error;
  }
}

export function symmetricMatch(one: ClassAd, other: ClassAd, context: Context): boolean {
  return isTrue(one.evaluate("Requirements", other, context)) && isTrue(other.evaluate("Requirements", one, context));
}

export function rankOf(my: ClassAd, target: ClassAd, context: Context): number {
  return toNumber(my.evaluate("Rank", target, context));
}
