import type { AttemptPhase, Instant } from "@/lib/model";
import { notePhase } from "../gangs/progress";
import type { Pool } from "../pool";
import type { Sender } from "../state";

export function onProgress(
  pool: Pool,
  report: Sender & { id: string; phase: Exclude<AttemptPhase, "ended"> },
  now: Instant,
): void {
  const attempt = pool.attemptOn(pool.machineOf(report), report.id);
  if (attempt) notePhase(pool, attempt, report.phase, now);
}
