import { type Instant, OPEN_STATES, type Target } from "@/lib/model";
import { Pool } from "../pool";
import { steer } from "../steer";
import { cancelWorkflow } from "../workflows/steer";

/** Jobs that have finished keep their results. */
export function onCancel(pool: Pool, { target, by }: { target: Target; by: string }, now: Instant): number {
  const reason = `Cancelled by ${by}`;
  const workflow = pool.workflows.get(target.batchId);
  return workflow
    ? cancelWorkflow(pool, workflow, reason, now)
    : steer(pool, target, OPEN_STATES, { state: "cancelled", reason }, now);
}
