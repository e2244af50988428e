// An agent freezes any job that it may, since it must act at once. The portal then ends those that would do better to start again.

import { survey } from "@/lib/matchmaker";
import { formatSeconds, FROZEN_TOO_LONG, type Instant, jobAd, ORDINARY_STEPS } from "@/lib/model";
import { interrupt, isFrozen, secondsRunBy } from "../attempts";
import { optionsAtSites } from "../explain/sites";
import { situationOf } from "../explain/situation";
import { contained } from "../faults/contain";
import { closureOf, roomOf } from "../machines";
import { roughSecondsOf } from "../placement/run-times";
import type { Pool } from "../pool";
import { memberMachines } from "../queries";
import { viewOf } from "../queueing";
import type { Attempt } from "../state";
import { wakeIfItCanGoOn } from "./going-on";
import { expectedFreeAt, frozenSince, frozenUntil } from "./outlook";

/** How long a job waits for each second of its work. Doing that work again costs its time, its energy and another job's turn. */
const WAIT_PER_WORK = 8;
const REVIEW_MS = 60_000;
/** Trying a job on every machine is slow, so the jobs take turns. */
const MOST_TRIED = 10;

export function reviewFrozenJobs(pool: Pool, now: Instant): void {
  const due = [...pool.attempts.values()].filter((attempt) => isFrozen(attempt) && isDue(attempt, now));
  let tried = 0;
  for (const attempt of due.sort((one, other) => (one.reviewedAt ?? 0) - (other.reviewedAt ?? 0))) {
    const bar = barToWaiting(pool, attempt, now);
    const doubt = bar === undefined ? doubtAboutWaiting(pool, attempt, now) : undefined;
    if (doubt !== undefined && tried++ >= MOST_TRIED) continue;
    attempt.reviewedAt = now;
    const reason = bar ?? (doubt !== undefined && couldStartElsewhere(pool, attempt, now) ? doubt : undefined);
    if (reason === undefined) wakeIfItCanGoOn(pool, attempt, now);
    else giveUp(pool, attempt, reason, now);
  }
}

function isDue(attempt: Attempt, now: Instant): boolean {
  const { reviewedAt = -Infinity } = attempt;
  return reviewedAt < frozenSince(attempt) || Math.abs(now - reviewedAt) >= REVIEW_MS;
}

/** Why it may not stay frozen, whatever that would gain. */
function barToWaiting(pool: Pool, attempt: Attempt, now: Instant): string | undefined {
  const { job, machine, limits } = attempt;
  if (now >= frozenUntil(pool, attempt)) return FROZEN_TOO_LONG;
  if (machine.record.admin !== "enabled") return "It was frozen on a machine that an admin has drained or disabled";
  if (closureOf(pool, machine, now)) return "It was frozen in a room that has since closed";
  if (limits.size > 0) return "Its PC was wanted back, and frozen it would have kept a licence from other jobs";
  const isWanted = job.copy !== attempt && !viewOf(job).settings.plan.attributes.has("gleanerinteractive");
  return isWanted ? undefined : "Its PC was wanted back";
}

/** Why it is expected to do better by starting again, if it is. */
function doubtAboutWaiting(pool: Pool, attempt: Attempt, now: Instant): string | undefined {
  const { job, machine } = attempt;
  const workSeconds = secondsRunBy(attempt, now);
  const freeAt = expectedFreeAt(pool, attempt, now);
  const waitSeconds = (freeAt - now) / 1000;
  const expected = `Its PC was wanted back, and was not expected to be free for ${formatSeconds(waitSeconds)}`;
  if (freeAt > frozenUntil(pool, attempt)) return `${expected}, which is longer than it could stay frozen`;
  if (waitSeconds > WAIT_PER_WORK * workSeconds) return `${expected}, so starting again was better than staying frozen`;
  const endsAt = freeAt + 1000 * Math.max(roughSecondsOf(job.batch.record, machine.speed) - workSeconds, 0);
  return pool.knowledge.outlookOf(roomOf(pool, machine), now).hasReboot(now, endsAt)
    ? "Its PC was wanted back, and would have restarted before the job could end"
    : undefined;
}

/** A job that would only join the queue loses nothing by staying frozen. */
function couldStartElsewhere(pool: Pool, { job, machine: own }: Attempt, now: Instant): boolean {
  const look = (): boolean => {
    const view = viewOf(job);
    const ad = jobAd(view);
    const context = pool.contextAt(now);
    const members = memberMachines(pool);
    const isOpen = survey(ad, view.batch.owner, [...members.keys()], context)
      .suiting.flatMap((offer) => members.get(offer) ?? [])
      .some((machine) => machine !== own && ["free", "asleep"].includes(situationOf(machine, ad, context)));
    return isOpen || optionsAtSites(pool, view, now).waits.length > 0;
  };
  return contained(pool, job.batch, ORDINARY_STEPS.task + pool.machines.size * ORDINARY_STEPS.glance, look) === true;
}

/** It has nothing to save, so the portal need not wait for its agent, which may be asleep. */
function giveUp(pool: Pool, attempt: Attempt, reason: string, now: Instant): void {
  interrupt(pool, attempt, "evicted", reason, now);
  pool.tell(attempt.machine, { type: "kill", id: attempt.id });
}
