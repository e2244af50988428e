// The attributes of xRSL, by what Gleaner does with them.

import { invalid, nearestSpelling, type Refusal } from "@/lib/model";
import type { Relation } from "./syntax";

const words = (text: string): string[] => text.trim().split(/\s+/);

/** These choose machines, so they may be compared, and be alternatives. */
export const CONDITIONS = words("runtimeenvironment architecture opsys");
/** ARC's users write `(memory >= 500)` as often as `=`, and mean the same. */
export const AMOUNTS = words("memory disk walltime cputime");
export const REPEATABLE = words("inputfiles outputfiles executables environment rslsubstitution");
const SINGLE = words(`executable arguments stdin stdout stderr join jobname count countpernode cpudistribution
  exclusiveexecution rerun priority dryrun`);

/** They cannot change a job's result, and pass with a notice. */
export const HARMLESS = words(`queue gmlog lifetime notify cache ftpthreads acl jobreport credentialserver delegationid
  middleware replicacollection gridtime benchmarks`);

/** They would change what runs, where or when. Each has what to do instead. */
const UNSUPPORTED = new Map([
  ["cluster", "to choose a site, submit with --append run_at=NAME"],
  ["starttime", "submit the job when it is to start"],
  ["nodeaccess", "machines do not say what their network reaches, so remove it if any will do"],
  ["directory", "a job always starts in a fresh folder"],
  ["jobtype", "give count and countpernode"],
  ["hostcount", "give count and countpernode"],
  ["maxmemory", "give memory"],
  ["minmemory", "give memory"],
  ["maxtime", "give walltime"],
  ["maxwalltime", "give walltime"],
  ["maxcputime", "give walltime"],
]);

const KNOWN = new Set([...CONDITIONS, ...AMOUNTS, ...REPEATABLE, ...SINGLE, ...HARMLESS]);
const SPELLINGS: Record<string, string> = { rslsubstitution: "rsl_substitution", cpudistribution: "cpu_distribution" };

/** `at` is for a fault in one pair of a long list. */
export const faultIn = (relation: Relation, cause: string, at = relation.at): Refusal =>
  invalid(`${relation.typed}: ${cause}`, at);

export function checkName({ name, typed, at }: Relation): void {
  if (KNOWN.has(name)) return;
  const remedy = UNSUPPORTED.get(name);
  if (remedy) throw invalid(`${typed} is not supported; ${remedy}`, at);
  const meant = nearestSpelling(name, KNOWN);
  throw invalid(
    `${typed} is not an attribute of xRSL${meant ? `. Did you mean ${SPELLINGS[meant] ?? meant}?` : ""}`,
    at,
  );
}
