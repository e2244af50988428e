import { InvalidArgumentError } from "commander";
import { bytesIn, parseTarget, type Target } from "@/lib/model";

export function target(text: string): Target {
  const parsed = parseTarget(text);
  if (!parsed) throw new InvalidArgumentError("Expected a batch such as 12, or a job such as 12.7.");
  return parsed;
}

export function wholeNumber(least: number, most: number): (text: string) => number {
  return (text) => {
    if (!/^\d+$/.test(text) || +text < least || +text > most)
      throw new InvalidArgumentError(`Expected a whole number from ${least} to ${most}.`);
    return Number(text);
  };
}

export function portalAddress(text: string): string {
  if (!/^https?:\/\//i.test(text.trim()) || !URL.canParse(text))
    throw new InvalidArgumentError(`Expected an address such as http://pool.example.edu:3000, not "${text}".`);
  return new URL(text).href.replace(/\/+$/, "");
}

export const jobIdIn = ({ batchId, index }: Target): string | undefined =>
  index === undefined ? undefined : `${batchId}.${index}`;

export function amount(text: string): number {
  if (!/^\d+(\.\d+)?$/.test(text)) throw new InvalidArgumentError("Expected a number such as 5 or 0.5.");
  return Number(text);
}

export const orNone =
  <Value>(read: (text: string) => Value) =>
  (text: string): Value | "none" =>
    text.trim().toLowerCase() === "none" ? "none" : read(text);

export function mebibytes(text: string): number {
  const bytes = /[a-z]/i.test(text) ? bytesIn(text, 1) : undefined;
  if (!bytes) throw new InvalidArgumentError("Expected a size with its unit, such as 4GB.");
  return Math.ceil(bytes / 1024 ** 2);
}

/** In any letter case, since people write InfiniBand and Slurm. */
export function oneOf(choices: readonly string[]): (text: string) => string {
  return (text) => {
    const choice = choices.find((each) => each === text.trim().toLowerCase());
    if (!choice) throw new InvalidArgumentError(`Expected one of ${choices.join(", ")}.`);
    return choice;
  };
}

export const names = (text: string): string[] => text.split(/[\s,]+/).filter(Boolean);
