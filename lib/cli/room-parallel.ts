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
  accepts: new Option("--parallel", "let the room take parallel jobs (at first: only a dedicated room does)"),
  overridesOwner: new Option(
    "--parallel-overrides-owner",
    "let parallel jobs start and keep running even while somebody uses the PC",
  ),
  wholeNodes: new Option("--whole-nodes", "give each parallel job its machines to itself"),
  group: new Option(
    "--network-group <name>",
    'the group of rooms over which one job may spread; "none" uses the room\'s name',
  ).argParser(orNone(String)),
  network: new Option("--network <kind>", "the kind of network between the room's machines")
    .choices(NETWORKS)
    .argParser(oneOf(NETWORKS)),
  gigabits: new Option("--network-gigabits <number>", "that network's bandwidth, in Gbit/s").argParser(amount),
  maxRanks: new Option("--max-ranks <count>", 'the most ranks that one job may have; "none" lifts the limit').argParser(
    orNone(ranks),
  ),
  sizes: new Option(
    "--rank-counts <list>",
    'the only numbers of ranks that a job may have, such as 8,16,32; "none" allows any',
  ).argParser(sizes),
  maxRankMemoryMiB: new Option(
    "--max-memory-per-rank <size>",
    'the most memory that a job may ask for, for each rank; "none" lifts the limit',
  ).argParser(orNone(mebibytes)),
  maxNodeMemoryMiB: new Option(
    "--max-memory-per-node <size>",
    'the most memory that a job may ask for, for each node; "none" lifts the limit',
  ).argParser(orNone(mebibytes)),
  reserveMinutes: new Option(
    "--reserve-minutes <number>",
    'how long a waiting parallel job may keep other jobs off idle cores; "none" lifts the limit',
  ).argParser(orNone(amount)),
  serialMinutes: new Option(
    "--serial-minutes <number>",
    'on a fast network, the longest walltime of a job that does not need that network; "none" lifts the limit (at first: 60)',
  ).argParser(orNone(amount)),
};

export function addParallelOptions(command: Command): void {
  command.optionsGroup("Parallel jobs:");
  addOptions(command, OPTIONS);
}

export const parallelIn = (given: Record<string, unknown>): Partial<ParallelTerms> => valuesOf(OPTIONS, given);
