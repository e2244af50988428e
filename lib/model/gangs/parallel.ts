// What a room offers to parallel jobs, and what it allows them.

import type { Scalar } from "@/lib/classad";
import { countOf, formatBytes, formatCount } from "../limits";
import type { RoomTerms } from "../records";
import type { Gang } from "../template/gang";

export const NETWORKS = ["ethernet", "infiniband", "omni-path", "roce", "slingshot"] as const;

export interface ParallelTerms {
  /** Null leaves it to the preset, of which only `dedicated` takes them. */
  accepts: boolean | null;
  /** A gang then starts and stays whoever is at the PC, unless they pause it. */
  overridesOwner: boolean;
  /** A gang stays among the machines of one group. Null for the room's name. */
  group: string | null;
  network: (typeof NETWORKS)[number];
  gigabits: number;
  maxRanks: number | null;
  /** If there are any, a job must have one of these numbers of ranks. */
  sizes: number[];
  maxRankMemoryMiB: number | null;
  maxNodeMemoryMiB: number | null;
  wholeNodes: boolean;
  /** How long a reservation may keep jobs off idle cores. */
  reserveMinutes: number | null;
  /** On a fast network, the longest walltime of a job that has no use for it. */
  serialMinutes: number | null;
}

export const USUAL_PARALLEL: ParallelTerms = {
  accepts: null,
  overridesOwner: false,
  group: null,
  network: "ethernet",
  gigabits: 1,
  maxRanks: null,
  sizes: [],
  maxRankMemoryMiB: null,
  maxNodeMemoryMiB: null,
  wholeNodes: false,
  reserveMinutes: null,
  serialMinutes: 60,
};

/** The terms in force. */
export interface GangTerms extends ParallelTerms {
  room: string;
  accepts: boolean;
  group: string;
  isFast: boolean;
}

const FAST_GIGABITS = 25;

export function gangTermsOf({ name, policy, parallel }: Pick<RoomTerms, "name" | "policy" | "parallel">): GangTerms {
  const terms = { ...USUAL_PARALLEL, ...parallel };
  const isFast = terms.network !== "ethernet" || terms.gigabits >= FAST_GIGABITS;
  return {
    ...terms,
    room: name,
    accepts: terms.accepts ?? policy.preset === "dedicated",
    group: terms.group ?? name,
    isFast,
    serialMinutes: isFast ? terms.serialMinutes : null,
  };
}

/** The terms as a machine's ad shows them. */
export function gangAttributes(terms: GangTerms): Record<string, Scalar> {
  const integer = (value: number | null): bigint | undefined =>
    value === null ? undefined : BigInt(Math.round(value));
  return {
    AcceptsParallel: terms.accepts,
    ParallelSchedulingGroup: terms.group,
    NetworkKind: terms.network,
    NetworkGigabits: terms.gigabits,
    HasFastNetwork: terms.isFast,
    MaxRanks: integer(terms.maxRanks),
    AllowedRanks: terms.sizes.join(",") || undefined,
    MaxMemoryPerRank: integer(terms.maxRankMemoryMiB),
    MaxMemoryPerNode: integer(terms.maxNodeMemoryMiB),
    WholeNodesOnly: terms.wholeNodes,
    MaxSerialSeconds: integer(terms.serialMinutes === null ? null : terms.serialMinutes * 60),
  };
}

const size = (mebibytes: number): string => formatBytes(mebibytes * 1024 ** 2);
const anyOf = (counts: number[]): string =>
  new Intl.ListFormat("en-GB", { type: "disjunction" }).format(counts.map(formatCount));

/** Why a room will never take the gang, given the memory of one of its ranks. Each of HTCondor's nodes counts as a rank. */
export function objectionToGang(
  terms: GangTerms,
  gang: Gang,
  rankMemoryMiB: number,
  place = `the room ${terms.room}`,
): string | undefined {
  const { maxRanks, sizes, maxRankMemoryMiB, maxNodeMemoryMiB } = terms;
  const noun = gang.kind === "ranks" ? "rank" : "node";
  const perNode = gang.kind === "ranks" && gang.perNode !== "fit" ? gang.perNode : 1;
  const beyond = (asked: string, allowed: string): string =>
    `the job asks for ${asked}, and ${place} allows ${allowed}`;
  if (!terms.accepts) return `${place} takes no parallel jobs`;
  if (maxRanks !== null && gang.count > maxRanks) return beyond(countOf(gang.count, noun), formatCount(maxRanks));
  if (sizes.length > 0 && !sizes.includes(gang.count)) return beyond(countOf(gang.count, noun), anyOf(sizes));
  if (maxRankMemoryMiB !== null && rankMemoryMiB > maxRankMemoryMiB)
    return beyond(`${size(rankMemoryMiB)} per ${noun}`, size(maxRankMemoryMiB));
  return maxNodeMemoryMiB !== null && perNode * rankMemoryMiB > maxNodeMemoryMiB
    ? beyond(`${size(perNode * rankMemoryMiB)} per node`, size(maxNodeMemoryMiB))
    : undefined;
}

function describeLimits(terms: GangTerms): string {
  const { maxRanks, sizes, maxRankMemoryMiB, maxNodeMemoryMiB, reserveMinutes } = terms;
  const limits = [
    maxRanks !== null && `at most ${countOf(maxRanks, "rank")}`,
    sizes.length > 0 && `only ${anyOf(sizes)} ranks`,
    maxRankMemoryMiB !== null && `at most ${size(maxRankMemoryMiB)} per rank`,
    maxNodeMemoryMiB !== null && `at most ${size(maxNodeMemoryMiB)} per node`,
    terms.wholeNodes && "on whole machines",
    terms.overridesOwner && "whoever is at the PC",
    reserveMinutes !== null && `keeping cores idle for at most ${countOf(reserveMinutes, "minute")}`,
  ].filter(Boolean);
  return limits.length > 0 ? `: ${limits.join("; ")}` : "";
}

export function describeGangTerms(terms: GangTerms): string {
  const { accepts, group, network, gigabits, serialMinutes } = terms;
  const gangs = accepts
    ? `The room takes parallel jobs, in the network group ${group}${describeLimits(terms)}`
    : "The room takes no parallel jobs";
  const others =
    serialMinutes === null
      ? ""
      : ` Jobs that do not use that network need a walltime of at most ${countOf(serialMinutes, "minute")}.`;
  return `${gangs}. Its network is ${network} at ${gigabits} Gbit/s.${others}`;
}
