import { fits, NO_RESOURCES, plus, type Resources } from "@/lib/model";
import type { Pool } from "./pool";
import type { Machine } from "./state";

/**
 * An agent may come back with less than its attempts hold, as when their results have filled its disk. None of them is
 * thrown away for that: the machine is taken to have what they hold, and shrinks as they end. Advertise it afterwards.
 */
export function resize(pool: Pool, machine: Machine, offered: Resources): void {
  const held = [...machine.attempts].reduce((sum, { node }) => plus(sum, node.resources), NO_RESOURCES);
  machine.shrinksTo = fits(held, offered) ? undefined : offered;
  machine.record.resources = {
    cpus: Math.max(offered.cpus, held.cpus),
    memoryMiB: Math.max(offered.memoryMiB, held.memoryMiB),
    diskKiB: Math.max(offered.diskKiB, held.diskKiB),
    gpus: Math.max(offered.gpus, held.gpus),
  };
  pool.journal.rows.machines.add(machine.record);
}
