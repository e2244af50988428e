import { type AdminState, Refusal } from "@/lib/model";
import { reoffer, vacateAll } from "../machines";
import { Pool } from "../pool";

/** A machine that is draining finishes its jobs and takes no more. One that is disabled evicts them. */
export function onSetMachine(
  pool: Pool,
  { name, admin, reason }: { name: string; admin: AdminState; reason?: string },
): void {
  const machine = pool.machines.get(name);
  if (!machine) throw new Refusal("not-found", `There is no machine ${name}.`);
  Object.assign(machine.record, { admin, adminReason: admin === "enabled" ? null : (reason ?? null) });
  pool.journal.rows.machines.add(machine.record);
  reoffer(pool, machine);
  if (admin === "disabled") vacateAll(pool, machine);
}
