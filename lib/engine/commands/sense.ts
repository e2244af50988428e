import type { Instant, Senses } from "@/lib/model";
import { reoffer } from "../machines";
import { Pool } from "../pool";
import type { Sender } from "../state";

/** Senses are never committed: every hello brings them afresh. */
export function onSense(pool: Pool, { senses, ...sender }: Sender & { senses: Senses }, now: Instant): void {
  const machine = pool.machineOf(sender);
  if (!machine) return;
  machine.sensed = { senses, at: now };
  reoffer(pool, machine);
}
