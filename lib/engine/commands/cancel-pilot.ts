import { type Instant, Refusal } from "@/lib/model";
import type { Pool } from "../pool";
import { isWanted, retirePilot } from "../sites/pilots";

export function onCancelPilot(pool: Pool, { id, by }: { id: number; by: string }, now: Instant): void {
  const pilot = pool.pilots.get(id);
  if (!pilot || !isWanted(pilot)) throw new Refusal("not-found", `There is no pilot ${id} that is waiting or running.`);
  retirePilot(pool, pilot, `It was cancelled by ${by}`, now);
}
