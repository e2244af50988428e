import type { Pool } from "../pool";

/** They have been deleted, so their submission keys must give new batches. */
export function onForgetBatches(pool: Pool, ids: ReadonlySet<number>): void {
  for (const [key, { id }] of pool.keyedBatches) if (ids.has(id)) pool.keyedBatches.delete(key);
}
