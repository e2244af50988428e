import { destinationsFor, type Instant, type OutputRecord, type Product, settingsOn } from "@/lib/model";
import { Pool } from "./pool";
import { viewOf } from "./queueing";
import type { Attempt, Job } from "./state";
import { fileOutput, nodeOf } from "./workflows/nodes";

/** An attempt's products, with their places. Throws a refusal if those cannot be worked out. */
export function outputsOf(pool: Pool, { job, machine }: Attempt, products: Product[], now: Instant): OutputRecord[] {
  const view = viewOf(job);
  const destinationOf = destinationsFor(
    machine.offer ? settingsOn(machine.offer.ad, view, pool.contextAt(now)) : view.settings,
  );
  const { batchId, index, firstItem: item } = job.record;
  return products
    .map((product) => ({ ...product, batchId, index, item, destination: destinationOf(product) }))
    .filter(({ destination, sizeBytes }) => destination !== null || sizeBytes > 0);
}

/** Records what an attempt left, in place of what an earlier one that was held did. */
export function keepOutputs(pool: Pool, job: Job, outputs: OutputRecord[]): void {
  const { batchId, index } = job.record;
  if (job.record.completions > 1) pool.journal.rows.discards.add({ batchId, index });
  const node = nodeOf(pool, job.batch.record);
  for (const output of outputs) {
    pool.journal.rows.outputs.add(output);
    if (node) fileOutput(node.workflow, output, node.record.number);
  }
}
