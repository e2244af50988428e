import type { Instant, Target } from "@/lib/model";
import { Pool } from "../pool";
import { steer } from "../steer";
import { pauseWorkflow } from "../workflows/steer";

export function onRelease(pool: Pool, { target, by }: { target: Target; by: string }, now: Instant): number {
  const each = (one: Target): number => steer(pool, one, ["held"], { state: "queued" }, now, `Released by ${by}`);
  const workflow = pool.workflows.get(target.batchId);
  return workflow ? pauseWorkflow(pool, workflow, { state: "queued" }, each) : each(target);
}
