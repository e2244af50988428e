import { type Hold, HOLD_CODES, type Instant, type Target } from "@/lib/model";
import { Pool } from "../pool";
import { reasonFor, steer, type Steering } from "../steer";
import { pauseWorkflow } from "../workflows/steer";

/** A running job is killed, and starts again from its last checkpoint when it is released. */
export function onHold(pool: Pool, steering: Steering, now: Instant): number {
  const { target } = steering;
  const hold: Hold = { state: "held", code: HOLD_CODES.byUser, reason: reasonFor("Held", steering) };
  const each = (one: Target): number => steer(pool, one, ["blocked", "queued", "active"], hold, now);
  const workflow = pool.workflows.get(target.batchId);
  return workflow ? pauseWorkflow(pool, workflow, hold, each) : each(target);
}
