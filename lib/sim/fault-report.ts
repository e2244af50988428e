// What a run with faults has reached, so that tests can tell that it proves something.

import { JOB_STATES, type JobCounts, noJobs } from "@/lib/model";
import type { MemoryDatabase } from "./memory-database";

export interface FaultReport {
  jobs: JobCounts;
  /** How many attempts ended in each state. */
  attempts: Record<string, number>;
  /** How often each kind of step was taken. */
  steps: Record<string, number>;
  /** How often each command was refused, and so was seen to change nothing. */
  refusals: Record<string, number>;
  /** How often each safeguard acted. */
  safeguards: Record<string, number>;
  /** The entries in jobs' histories, by their kinds. */
  events: Record<string, number>;
  /** Attempts of several nodes by how they ended, and those that backfilled. */
  gangs: Record<string, number>;
  /** Attempts that built software or used it, by how they ended. */
  software: Record<string, number>;
}

export const tally = (counts: Record<string, number>, name: string): void =>
  void (counts[name] = (counts[name] ?? 0) + 1);

export function summarise(database: MemoryDatabase): Omit<FaultReport, "steps" | "refusals"> {
  const report = { jobs: noJobs(), attempts: {}, safeguards: {}, events: {}, gangs: {}, software: {} };
  for (const { what } of database.events) {
    tally(report.events, what.kind);
    if (what.kind === "safeguard") tally(report.safeguards, what.safeguard);
  }
  for (const { counts } of database.batches.values())
    for (const state of JOB_STATES) report.jobs[state] += counts[state];
  for (const attempt of database.attempts.values()) {
    const { state, reason, revision, nodes, backfillFor, freezes, line } = attempt;
    const { software, builds } = database.templateOf(attempt);
    tally(report.attempts, state);
    if (line) tally(report.attempts, `${state} in a line`);
    if (freezes) tally(report.attempts, `${state} after a freeze`);
    if (revision > 1) tally(report.attempts, `${state} with a revision`);
    if (nodes.length > 1) tally(report.gangs, state);
    if (backfillFor) tally(report.gangs, "backfill");
    if (builds) tally(report.software, `build ${state === "finished" && reason !== null ? "failed" : state}`);
    if (software) tally(report.software, `job ${state}`);
    if (software && line) tally(report.software, "job in a line");
    if (software && revision > 1) tally(report.software, "job with a revision");
  }
  return report;
}
