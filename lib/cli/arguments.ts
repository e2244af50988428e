import { InvalidArgumentError } from "commander";
import { parseTarget, type Target } from "@/lib/model";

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
