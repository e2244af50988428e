// The options of `gleaner room set` that concern parallel jobs.

import { type Command, InvalidArgumentError, Option } from "commander";
import { bytesIn, LIMITS, NETWORKS, type ParallelTerms } from "@/lib/model";
import { amount, wholeNumber } from "./arguments";

const orNone =
  <Value>(read: (text: string) => Value) =>
  (text: string): Value | "none" =>
    text.trim().toLowerCase() === "none" ? "none" : read(text);

function mebibytes(text: string): number {
  const bytes = /[a-z]/i.test(text) ? bytesIn(text, 1) : undefined;
  if (!bytes) throw new InvalidArgumentError("Expected a size such as 4GB, or none.");
  return Math.ceil(bytes / 1024 ** 2);
}

/** People write InfiniBand and RoCE. */
function network(text: string): string {
  const kind = NETWORKS.find((each) => each === text.trim().toLowerCase());
  if (!kind) throw new InvalidArgumentError(`Expected one of ${NETWORKS.join(", ")}.`);
  return kind;
}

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
  network: new Option("--network <kind>", "between its machines").choices(NETWORKS).argParser(network),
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
  for (const option of Object.values(OPTIONS)) {
    command.addOption(option);
    if (option.isBoolean()) command.option(`--no-${option.name()}`);
  }
}

export function parallelIn(given: Record<string, unknown>): Partial<ParallelTerms> {
  const values = Object.entries(OPTIONS).map(([key, option]) => [key, given[option.attributeName()]] as const);
  return Object.fromEntries(
    values.flatMap(([key, value]) => (value === undefined ? [] : [[key, value === "none" ? null : value]])),
  );
}
