import fc from "fast-check";
import { expect, test } from "vitest";
import { ClassAd, compile, evaluate, isTrue, parseExpr } from "@/lib/classad";
import { NO_RESOURCES } from "@/lib/model";
import { Offer } from "./offer";
import { OpenOffers } from "./open-offers";
import { Terms } from "./terms";

const context = { nowSeconds: 0 };
const ODD = ["0", "1", "2.5", "0.0", "true", "false", '"a"', '"A"', "undefined", "error", "9007199254740993", "1 + 1"];

function poolOf(count) {
  const open = new OpenOffers();
  for (let number = 0; number < count; number++) {
    const texts = { Whole: `${number * 7}`, Real: `${number}.25`, Few: `${number % 3}`, Odd: ODD[number % ODD.length] };
    const ad = ClassAd.fromTexts(number % 5 === 0 ? texts : { ...texts, Flag: `${number % 2 === 0}` });
    open.add(new Offer(`pc${number}`, ad, { free: NO_RESOURCES }, undefined));
  }
  return open;
}

const leaf = fc.constantFrom("Whole", "TARGET.Whole", "Real", "Few", "Odd", "Flag", "Own", "700", "3037000500", ...ODD);
const operator = fc.constantFrom("+", "-", "*", "/", "%", "<", "<=", "==", "!=", ">=", ">", "&&", "||", "=?=");
const { expression } = fc.letrec((tie) => ({
  expression: fc.oneof(
    { maxDepth: 3 },
    leaf,
    {
      weight: 5,
      arbitrary: fc.tuple(tie("expression"), operator, tie("expression")).map((all) => `(${all.join(" ")})`),
    },
    fc.tuple(fc.constantFrom("-", "+", "!", "~"), tie("expression")).map(([sign, operand]) => `${sign}(${operand})`),
    fc.array(tie("expression"), { minLength: 3, maxLength: 3 }).map((args) => `ifThenElse(${args.join()})`),
  ),
}));

test("what is worked out for all machines at once is what each would give alone", () => {
  const open = poolOf(270);
  const terms = new Terms(open);
  const job = ClassAd.parse("[ Own = TARGET.Whole - 70 ]");
  const slots = open.since(0);
  let known = 0;
  fc.assert(
    fc.property(expression, (text) => {
      const term = terms.of(parseExpr(text), job);
      const compiled = compile(parseExpr(text));
      const sifted = [...slots];
      term.sift(sifted, context);
      const { type, numbers } = term.columnAt(slots, context);
      const kept = new Set(sifted);
      return slots.every((slot) => {
        const value = evaluate(compiled, job, open.at(slot).ad, context);
        if (!Object.is(term.valueOn(open.at(slot), context), value) || (isTrue(value) && !kept.has(slot))) return false;
        if (Number.isNaN(numbers[slot])) return true;
        known++;
        return typeof value === type && Number(value) === numbers[slot];
      });
    }),
    { seed: 1, numRuns: 600 },
  );
  expect(known).toBeGreaterThan(30_000);
});

test("operands keep apart in an expression that is deeper than the buffers that are kept", () => {
  const open = poolOf(270);
  const text = `${"Whole - (".repeat(21)}1${")".repeat(21)}`;
  const slots = open.since(0);
  const { numbers } = new Terms(open).of(parseExpr(text), new ClassAd()).columnAt(slots, context);
  expect([...numbers]).toEqual(slots.map((slot) => 7 * slot - 1));
});
