// Weights and limits on the command line. `none` lifts a limit.

import { InvalidArgumentError } from "commander";
import { formatBytes } from "@/lib/model";
import { orNone, wholeNumber } from "./arguments";

export type OrNone<Name extends string> = Partial<Record<Name, number | "none">>;

export const cap = orNone(wholeNumber(0, 1_000_000_000));

export function positive(text: string): number {
  // JSON would turn Infinity into null, which lifts a limit.
  if (!(Number(text) > 0 && Number(text) < Infinity)) throw new InvalidArgumentError("Expected a number above 0.");
  return Number(text);
}

export const orNull = <Value>(value: Value | "none"): Value | null => (value === "none" ? null : value);

export const sizeText = (limitMiB: number | null): string =>
  limitMiB === null ? "" : formatBytes(limitMiB * 1024 ** 2);
