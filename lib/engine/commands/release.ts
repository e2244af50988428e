import type { Instant, Target } from "@/lib/model";
import { Pool } from "../pool";
import { reasonFor, steer, type Steering } from "../steer";
import { pauseWorkflow } from "../workflows/steer";

export function onRelease(pool: Pool, steering: Steering, now: Instant): number {
  const { target } = steering;
  const each = (one: Target): number =>
    steer(pool, one, ["held"], { state: "queued" }, now, reasonFor("Released", steering));
  const workflow = pool.workflows.get(target.batchId);
  return workflow ? pauseWorkflow(pool, workflow, { state: "queued" }, each) : each(target);
}
