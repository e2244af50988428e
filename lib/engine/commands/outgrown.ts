import { GROWING_LIMITS, type GrowingLimit, type Instant, ORDINARY_STEPS } from "@/lib/model";
import { contained } from "../faults/contain";
import { isWaitingInLine } from "../lines/membership";
import type { Pool } from "../pool";
import { raiseInPlace } from "../raise-request";
import type { Sender } from "../state";

export interface Outgrown extends Sender {
  id: string;
  limit: GrowingLimit;
  /** What the agent takes the attempt to have, which tells a repeat from the next. */
  had: number;
  usedBytes: number;
}

/** Raises the attempt's allocation if it can, and says what that now is. Given no more, the agent stops the job. */
export function onOutgrown(pool: Pool, { id, limit, had, usedBytes, ...sender }: Outgrown, now: Instant): void {
  const attempt = pool.attemptOn(pool.machineOf(sender), id);
  // The result of the one before it is still on its way. Its agent asks again.
  if (!attempt || isWaitingInLine(attempt)) return;
  const { amount } = GROWING_LIMITS[limit];
  if (had === attempt.node.resources[amount])
    contained(pool, attempt.job.batch, ORDINARY_STEPS.task, () => raiseInPlace(pool, attempt, limit, usedBytes, now));
  pool.tell(attempt.machine, { type: "allocated", id, limit, had, has: attempt.node.resources[amount] });
}
