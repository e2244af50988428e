import { type Instant, OPEN_STATES } from "@/lib/model";
import { Pool } from "../pool";
import { reasonFor, steer, type Steering } from "../steer";
import { cancelWorkflow } from "../workflows/steer";

/** Jobs that have finished keep their results. */
export function onCancel(pool: Pool, steering: Steering, now: Instant): number {
  const { target } = steering;
  const reason = reasonFor("Cancelled", steering);
  const workflow = pool.workflows.get(target.batchId);
  return workflow
    ? cancelWorkflow(pool, workflow, reason, now)
    : steer(pool, target, OPEN_STATES, { state: "cancelled", reason }, now);
}
