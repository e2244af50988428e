// The options of `gleaner room set` that concern parallel jobs.

import { type Command, Option } from "commander";
import { LIMITS, NETWORKS, type ParallelTerms } from "@/lib/model";
import { amount, mebibytes, oneOf, orNone, wholeNumber } from "./arguments";
import { addOptions, valuesOf } from "./option-table";

const ranks = wholeNumber(1, LIMITS.ranksPerJob);
const sizes = (text: string): number[] =>
  text
    .toLowerCase()
    .split(/[\s,]+/)
    .filter((each) => each && each !== "none")
    .map(ranks);

const OPTIONS: Record<keyof ParallelTerms, Option> = {
  accepts: new Option("--parallel", "take parallel jobs (at first: only a dedicated room does)"),
  overridesOwner: new Option("--parallel-overrides-owner", "they start and stay whoever is at the PC"),
  wholeNodes: new Option("--whole-nodes", "a parallel job shares no machine"),
  group: new Option("--network-group <name>", "a job stays inside one; none for the room's name").argParser(
    orNone(String),
  ),
  network: new Option("--network <kind>", "between its machines").choices(NETWORKS).argParser(oneOf(NETWORKS)),
  gigabits: new Option("--network-gigabits <number>", "its bandwidth").argParser(amount),
  maxRanks: new Option("--max-ranks <count>", "for one job, or none").argParser(orNone(ranks)),
  sizes: new Option("--rank-counts <list>", "the only sizes of job, such as 8,16,32, or none").argParser(sizes),
  maxRankMemoryMiB: new Option("--max-memory-per-rank <size>", "or none").argParser(orNone(mebibytes)),
  maxNodeMemoryMiB: new Option("--max-memory-per-node <size>", "or none").argParser(orNone(mebibytes)),
  reserveMinutes: new Option(
    "--reserve-minutes <number>",
    "that a reservation may keep jobs off idle cores, or none",
  ).argParser(orNone(amount)),
  serialMinutes: new Option(
    "--serial-minutes <number>",
    "on a fast network, the longest job that has no use for it, or none (at first: 60)",
  ).argParser(orNone(amount)),
};

export function addParallelOptions(command: Command): void {
  command.optionsGroup("Parallel jobs:");
  addOptions(command, OPTIONS);
}

export const parallelIn = (given: Record<string, unknown>): Partial<ParallelTerms> => valuesOf(OPTIONS, given);
