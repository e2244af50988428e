import { type Instant, Refusal } from "@/lib/model";
import { loseAttempts } from "../attempts";
import { reoffer } from "../machines";
import type { Pool } from "../pool";

/** The machine's credential stops working at once, and its jobs run elsewhere. */
export function onRevoke(pool: Pool, { name }: { name: string }, now: Instant): void {
  const machine = pool.machines.get(name);
  if (!machine) throw new Refusal("not-found", `There is no machine ${name}.`);
  pool.tell(machine, { type: "dismiss", cause: "revoked" });
  pool.machinesByCredential.delete(machine.record.credentialHash ?? "");
  Object.assign(machine.record, { credentialHash: null, sleep: null });
  machine.link = { state: "offline" };
  reoffer(pool, machine);
  loseAttempts(pool, machine, "The machine's credential was revoked", now);
  pool.journal.rows.machines.add(machine.record);
}
