import { type Instant, SUBMISSION_KEY_LIFE_MS, ORDINARY_STEPS } from "@/lib/model";
import { interrupt, isFrozen } from "../attempts";
import { followClosures } from "../closures/follow";
import { displaceByRank } from "../displace";
import { contained } from "../faults/contain";
import { reviewFrozenJobs } from "../freezing/review";
import { allAttemptsOn } from "../lines/membership";
import { saveBeforeStops } from "../placement/warnings";
import { watchRooms } from "../placement/watch";
import { reoffer } from "../machines";
import { sweepPeriodic } from "../periodic";
import type { Pool } from "../pool";
import { wakeForQueue } from "../power/demand";
import { followWake, giveUpOn } from "../power/wake-up";
import { endOldAvoidance } from "../safeguards/failing-machines";
import { probeIfDue } from "../safeguards/set-aside";
import { copyStragglers } from "../safeguards/stragglers";
import { sendPilots } from "../sites/demand";
import { followPilots } from "../sites/follow";
import { endLongWaits } from "../snapshots/waiting";

export const RECONSIDER_MS = 5_000;

/** Whatever happens only because time has passed. */
export function onTick(pool: Pool, now: Instant): void {
  if (now <= pool.reconsideredAt - RECONSIDER_MS) followClockBack(pool, now);
  for (const machine of pool.machines.values()) {
    if (machine.link.state === "suspect" && machine.link.leaseEndsAt <= now) {
      giveUpOn(pool, machine, now);
      // A PC may be put to sleep with its frozen jobs, which wait for as long as that is expected to pay.
      for (const attempt of allAttemptsOn(machine).filter((each) => !isFrozen(each)))
        interrupt(pool, attempt, "lost", "The machine stopped answering", now);
    }
    followWake(pool, machine, now);
    probeIfDue(pool, machine, now);
    if (machine.restsUntil !== undefined && machine.restsUntil <= now) {
      machine.restsUntil = undefined;
      reoffer(pool, machine);
    }
  }
  for (const [key, batch] of pool.keyedBatches) {
    if (batch.submittedAt + SUBMISSION_KEY_LIFE_MS > now) break;
    pool.keyedBatches.delete(key);
  }
  pool.matchmaker.budgets.refill();
  sweepPeriodic(pool, now);

  if (Math.abs(now - pool.reconsideredAt) < RECONSIDER_MS) return;
  pool.reconsideredAt = now;
  watchRooms(pool, now);
  followClosures(pool, now);
  saveBeforeStops(pool, now);
  endLongWaits(pool, now);
  reviewFrozenJobs(pool, now);
  wakeForQueue(pool, now);
  followPilots(pool, now);
  sendPilots(pool, now);
  displaceByRank(pool, now);
  for (const batch of pool.batches.values()) {
    endOldAvoidance(pool, batch, now);
    contained(pool, batch, ORDINARY_STEPS.glance, () => copyStragglers(pool, batch, now));
  }
  pool.matchmaker.reconsider();
}

/** Or a machine would rest, and a lost one keep its jobs, for as long as the portal's clock has been put back. */
function followClockBack(pool: Pool, now: Instant): void {
  for (const machine of pool.machines.values()) {
    const { link } = machine;
    if (link.state === "suspect") link.leaseEndsAt = Math.min(link.leaseEndsAt, now + pool.settings.leaseMs);
    if (machine.restsUntil !== undefined) machine.restsUntil = now;
  }
}
