// Arithmetic and comparisons for many ads at once, in plain floating point. It gives exactly what the evaluator would,
// or NaN where only the evaluator can tell: for another type, an error, or a number too large to be exact.

import type { BinaryOperator, UnaryOperator } from "./syntax";
import type { Value } from "./value";

export interface Column {
  /** Of all its numbers. False and true are 0 and 1. */
  type: "boolean" | "bigint" | "number";
  numbers: Float64Array;
}

/** Below this, sums and products of integers are exact, and so is the whole part of a quotient. */
const EXACT = 2 ** 52;
const isExact = (number: number): boolean => Math.abs(number) < EXACT;

/** With `? number : NaN` in place of the two branches, V8 puts each number on the heap, which takes three times as long. */
function store(numbers: Float64Array, at: number, number: number): void {
  if (isExact(number)) numbers[at] = number;
  else numbers[at] = NaN;
}

export function columnTypeOf(value: Value): Column["type"] | undefined {
  const type = typeof value;
  return type === "boolean" || type === "bigint" || type === "number" ? type : undefined;
}

export const numberInColumn = (value: Value, type: Column["type"] | undefined): number =>
  typeof value === type && isExact(Number(value)) ? Number(value) : NaN;

/** Writes over `numbers`. */
export function constantColumn(value: Value, numbers: Float64Array): Column {
  const type = columnTypeOf(value) ?? "number";
  return { type, numbers: numbers.fill(numberInColumn(value, type)) };
}

/** Each writes over its left side. There is a loop for each, since a call for each number would take most of the time. */
type Operation = (left: Float64Array, right: Float64Array) => void;

const ARITHMETIC: Partial<Record<BinaryOperator, Operation>> = {
  "+"(a, b) {
    for (let at = 0; at < a.length; at++) store(a, at, (a[at] ?? NaN) + (b[at] ?? NaN));
  },
  "-"(a, b) {
    for (let at = 0; at < a.length; at++) store(a, at, (a[at] ?? NaN) - (b[at] ?? NaN));
  },
  "*"(a, b) {
    for (let at = 0; at < a.length; at++) store(a, at, (a[at] ?? NaN) * (b[at] ?? NaN));
  },
  "/"(a, b) {
    for (let at = 0; at < a.length; at++) store(a, at, (a[at] ?? NaN) / (b[at] ?? NaN));
  },
};

function dropFractions(numbers: Float64Array): void {
  for (let at = 0; at < numbers.length; at++) numbers[at] = Math.trunc(numbers[at] ?? NaN);
}

/** The outcomes when the left side is less, equal and greater. */
const COMPARISONS: Partial<Record<BinaryOperator, [number, number, number]>> = {
  "<": [1, 0, 0],
  "<=": [1, 1, 0],
  "==": [0, 1, 0],
  "!=": [1, 0, 1],
  ">=": [0, 1, 1],
  ">": [0, 0, 1],
};

function compare(a: Float64Array, b: Float64Array, [less, equal, greater]: [number, number, number]): void {
  for (let at = 0; at < a.length; at++) {
    const gap = (a[at] ?? NaN) - (b[at] ?? NaN);
    a[at] = gap < 0 ? less : gap > 0 ? greater : gap === 0 ? equal : NaN;
  }
}

const truthOf = (number: number): number => Math.abs(Math.sign(number));

function logic(a: Float64Array, b: Float64Array, decisive: 0 | 1): void {
  for (let at = 0; at < a.length; at++) {
    const first = truthOf(a[at] ?? NaN);
    a[at] = first === 1 - decisive ? truthOf(b[at] ?? NaN) : first;
  }
}

export const worksOnColumns = (operator: BinaryOperator): boolean =>
  operator in ARITHMETIC || operator in COMPARISONS || operator === "&&" || operator === "||";

/** For an operator that works on columns. Uses up `left`. */
export function binaryColumn(operator: BinaryOperator, left: Column, right: Column): Column {
  const { numbers } = left;
  const operate = ARITHMETIC[operator];
  const outcomes = COMPARISONS[operator];
  if (!operate) {
    if (outcomes) compare(numbers, right.numbers, outcomes);
    else logic(numbers, right.numbers, operator === "||" ? 1 : 0);
    return { type: "boolean", numbers };
  }
  operate(numbers, right.numbers);
  if (left.type === "number" || right.type === "number") return { type: "number", numbers };
  if (operator === "/") dropFractions(numbers);
  return { type: "bigint", numbers };
}

/** Uses up its operand. */
export function unaryColumn(operator: UnaryOperator, { type, numbers }: Column): Column {
  if (operator === "!") {
    for (let at = 0; at < numbers.length; at++) numbers[at] = 1 - truthOf(numbers[at] ?? NaN);
    return { type: "boolean", numbers };
  }
  const factor = type === "boolean" || operator === "~" ? NaN : operator === "-" ? -1 : 1;
  for (let at = 0; at < numbers.length; at++) numbers[at] = factor * (numbers[at] ?? NaN);
  return { type, numbers };
}

/** Uses up `test`. */
export function conditionalColumn({ numbers }: Column, then: Column, otherwise: Column): Column {
  const isOneType = then.type === otherwise.type;
  for (let at = 0; at < numbers.length; at++) {
    const truth = truthOf(numbers[at] ?? NaN);
    if (truth === 1) numbers[at] = then.numbers[at] ?? NaN;
    else if (truth === 0 && isOneType) numbers[at] = otherwise.numbers[at] ?? NaN;
    else numbers[at] = NaN;
  }
  return { type: then.type, numbers };
}
