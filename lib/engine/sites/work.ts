// What an attempt's end means for the pilot that it ran on.

import type { Instant } from "@/lib/model";
import type { Pool } from "../pool";
import { remember } from "../safeguards/watch";
import type { Attempt } from "../state";

/** Between an agent's clock and the portal's. */
const SLACK_MS = 5_000;

/** The part of its run time that need not be repeated is useful. */
export function creditPilots(
  pool: Pool,
  attempt: Attempt,
  usefulSeconds: number,
  hasFinished: boolean,
  now: Instant,
): void {
  for (const { machine, node } of attempt.gang?.members ?? [attempt]) {
    if (!machine.pilot) continue;
    const { record } = machine.pilot;
    machine.pilot.workedAt = now;
    record.usefulCoreSeconds += usefulSeconds * node.resources.cpus;
    if (hasFinished && node.number === 0) record.jobs++;
    pool.journal.rows.pilots.add(record);
  }
}

/** Without this, a job that is longer than a site's walltime would use up one pilot after another. */
export function noteOutlasting(pool: Pool, { machine, job }: Attempt, lostSeconds: number, now: Instant): void {
  const { pilot, endsAt = Infinity } = machine;
  // Only a job that had a good part of the pilot's time tells anything, and each value makes a shape of its own.
  if (!pilot || now < endsAt - SLACK_MS || lostSeconds < (pilot.record.shape.minutes * 60) / 4) return;
  const seconds = Math.ceil(Number(lostSeconds.toPrecision(2)));
  job.record.edits = { ...job.record.edits, OutlastedSeconds: String(seconds) };
  remember(pool, job.batch, { outlastedSeconds: Math.max(job.batch.record.memo.outlastedSeconds ?? 0, seconds) });
}
