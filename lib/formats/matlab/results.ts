import type { MatlabScalar } from "@/lib/model";
import { type Calls, valueAt } from "./calls";
import { fieldsIn, membersOf, scalarIn } from "./mat-file";
import type { MatlabValue } from "./notation";
import { isMatlabName } from "./survey";

/** One call, as its job saved it. */
export interface SavedCall {
  index: number;
  seconds: number;
  /** Empty if it succeeded. */
  error: string;
  /** Arrays as they stand in the MAT-file. A script's are the variables that it left. */
  outputs: [name: string, value: Uint8Array][];
}

/** From the one variable of a job's results: a cell for each call, with its index, its time, its error and its outputs. */
export function callsIn(variable: Uint8Array): SavedCall[] {
  return membersOf(variable).flatMap((call) => {
    const [index, seconds, error, outputs] = membersOf(call);
    if (!index || !seconds || !error || !outputs) return [];
    const named = fieldsIn(outputs).filter(([name]) => isMatlabName(name));
    return {
      index: Number(scalarIn(index)),
      seconds: Number(scalarIn(seconds)),
      error: String(scalarIn(error) ?? ""),
      outputs: named,
    };
  });
}

const LONGEST_TEXT = 10_000;

/** The outputs that fit a cell of a table. The fields of a structure are `name.field`. */
export function scalarsOf(outputs: SavedCall["outputs"]): Map<string, MatlabScalar> {
  const flat = outputs.flatMap(([name, value]): SavedCall["outputs"] => [
    [name, value],
    ...fieldsIn(value).map(([field, inner]): [string, Uint8Array] => [`${name}.${field}`, inner]),
  ]);
  return new Map(
    flat.flatMap(([name, value]): [string, MatlabScalar][] => {
      const scalar = scalarIn(value);
      return scalar === undefined || String(scalar).length > LONGEST_TEXT ? [] : [[name, scalar]];
    }),
  );
}

export interface GivenColumn {
  name: string;
  valueOf: (index: number) => MatlabValue;
}

/** The columns before the outputs. An output keeps its name, and one of these that has the same gives way. */
export function givenColumns(calls: Calls, seed: number, outputs: string[]): GivenColumn[] {
  const taken = new Set(outputs);
  const free = (name: string, other: string): string => {
    let chosen = taken.has(name) ? other : name;
    while (taken.has(chosen)) chosen += "_";
    taken.add(chosen);
    return chosen;
  };
  const inputs = calls.inputs.filter(({ name, values }) => values && name !== "~");
  const own = inputs.map((input) => ({
    name: free(input.name, `${input.name.slice(0, 55)}_in`),
    valueOf: (index: number) => valueAt(calls, input, index),
  }));
  return [
    { name: free("index", "call_index"), valueOf: (index) => index },
    ...own,
    { name: free("seed", "batch_seed"), valueOf: () => seed },
  ];
}

/** As MATLAB's own readers take them. */
export function cellOf(value: MatlabValue | undefined): string | number {
  if (Array.isArray(value)) return `[${value.map(cellOf).join(" ")}]`;
  if (typeof value === "number") return Number.isFinite(value) ? value : String(value).replace("inity", "");
  return typeof value === "boolean" ? Number(value) : (value ?? "");
}
