// The steps of a submission. The first is committed before the scheduler is asked, so a crash cannot hide a pilot.

import type { Instant } from "@/lib/model";
import type { Pool } from "../pool";
import { changePilot, failPilot, isToBeSubmitted } from "../sites/pilots";

/** Says whether it is still wanted. The token of any earlier try stops working, so only one job can become this pilot. */
export function onPilotSubmitting(
  pool: Pool,
  { id, tokenHash, script }: { id: number; tokenHash: string; script: string },
  now: Instant,
): boolean {
  const pilot = pool.pilots.get(id);
  if (!pilot || !isToBeSubmitted(pilot)) return false;
  changePilot(pool, pilot, { tokenHash, submittedAt: now });
  pool.journal.rows.pilotScripts.add({ pilotId: id, text: script });
  return true;
}

export function onPilotSubmitted(pool: Pool, { id, schedulerId }: { id: number; schedulerId: string }): void {
  const pilot = pool.pilots.get(id);
  if (pilot) changePilot(pool, pilot, { schedulerId, ...(pilot.record.state === "recorded" && { state: "queued" }) });
}

export function onPilotRefused(pool: Pool, { id, message }: { id: number; message: string }, now: Instant): void {
  const pilot = pool.pilots.get(id);
  if (pilot) failPilot(pool, pilot, message, now);
}
