import { HOLD_CODES, type Instant, type Target } from "@/lib/model";
import type { Pool } from "../pool";
import { steer } from "../steer";

/** A running job is killed, and starts afresh when it is released. */
export function onHold(pool: Pool, { target, by }: { target: Target; by: string }, now: Instant): number {
  return steer(
    pool,
    target,
    ["blocked", "queued", "active"],
    { state: "held", code: HOLD_CODES.byUser, reason: `Held by ${by}` },
    now,
  );
}
