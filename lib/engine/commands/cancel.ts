import { type Instant, OPEN_STATES, type Target } from "@/lib/model";
import type { Pool } from "../pool";
import { steer } from "../steer";

/** Jobs that have finished keep their results. */
export function onCancel(pool: Pool, { target, by }: { target: Target; by: string }, now: Instant): number {
  return steer(pool, target, OPEN_STATES, { state: "cancelled", reason: `Cancelled by ${by}` }, now);
}
