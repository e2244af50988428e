import { type Hold, HOLD_CODES, type Instant, type Target } from "@/lib/model";
import { Pool } from "../pool";
import { steer } from "../steer";
import { pauseWorkflow } from "../workflows/steer";

/** A running job is killed, and starts again from its last checkpoint when it is released. */
export function onHold(pool: Pool, { target, by }: { target: Target; by: string }, now: Instant): number {
  const hold: Hold = { state: "held", code: HOLD_CODES.byUser, reason: `Held by ${by}` };
  const each = (one: Target): number => steer(pool, one, ["blocked", "queued", "active"], hold, now);
  const workflow = pool.workflows.get(target.batchId);
  return workflow ? pauseWorkflow(pool, workflow, hold, each) : each(target);
}
