import { openJobsIn } from "@/lib/model";
import { Pool } from "./pool";

export interface Allowance {
  /** How many unfinished jobs the user may have. */
  most: number;
  /** How many they have. It is counted only for a user who has a limit. */
  open: number;
}

export function allowanceOf(pool: Pool, owner: string): Allowance {
  const most = pool.matchmaker.shares.recordOf(owner).maxOpenJobs;
  if (most === null) return { most: Infinity, open: 0 };
  const own = [...pool.batches.values()].filter(({ record }) => record.owner === owner);
  return { most, open: own.reduce((sum, { record }) => sum + openJobsIn(record.counts), 0) };
}
