import type { AttemptPhase, Instant } from "@/lib/model";
import { advance } from "../attempts";
import type { Pool } from "../pool";
import type { Attempt } from "../state";

/** Takes an agent's word on how far an attempt is. A gang's nodes are told to start only once all are ready. */
export function notePhase(pool: Pool, attempt: Attempt, phase: Exclude<AttemptPhase, "ended">, now: Instant): void {
  const { gang, record, node } = attempt;
  if (phase !== "ready") {
    if (node.number === 0) advance(pool, attempt, phase, now);
    // It may have missed the order, or started after it.
    if (gang?.isStopping) pool.tell(attempt.machine, { type: "stop", id: attempt.id });
    return;
  }
  if (!gang) return;
  // The order to start was lost with a link.
  if (record.startedAt !== null) return pool.tell(attempt.machine, { type: "start", id: attempt.id });
  if (gang.ready.add(attempt).size < gang.members.length) return;
  advance(pool, attempt, "running", now);
  for (const { machine, id } of gang.members) pool.tell(machine, { type: "start", id });
}
