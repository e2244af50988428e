import type { Instant, Target } from "@/lib/model";
import type { Pool } from "../pool";
import { steer } from "../steer";

export function onRelease(pool: Pool, { target }: { target: Target }, now: Instant): number {
  return steer(pool, target, ["held"], { state: "queued" }, now);
}
