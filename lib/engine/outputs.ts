import { destinationsFor, type Instant, type OutputRecord, type Product, settingsOn } from "@/lib/model";
import { Pool } from "./pool";
import { viewOf } from "./queueing";
import type { Attempt, Job, LiveGang } from "./state";
import { fileOutput, nodeOf } from "./workflows/nodes";

/** An attempt's products, with their places. Throws a refusal if those cannot be worked out. */
export function outputsOf(
  pool: Pool,
  { job, machine, node }: Attempt,
  products: Product[],
  now: Instant,
): OutputRecord[] {
  const view = viewOf(job);
  const destinationOf = destinationsFor(
    machine.offer ? settingsOn(machine.offer.ad, view, pool.contextAt(now), node.number) : view.settings,
  );
  const { batchId, index, firstItem: item } = job.record;
  return products
    .map((product) => ({ batchId, index, item, destination: destinationOf(product), ...product }))
    .filter(({ destination, sizeBytes }) => destination !== null || sizeBytes > 0);
}

/** The other nodes' files and streams are filed under `node-1` and so on. None replaces an earlier node's. */
export function outputsOfGang(pool: Pool, { members, ended }: LiveGang, now: Instant): OutputRecord[] {
  const placed = new Map<string | null, string>();
  return members.flatMap((member) =>
    outputsOf(pool, member, ended.get(member)?.products ?? [], now).flatMap((output): OutputRecord[] => {
      const [{ number }, { role, path, destination, hash, sizeBytes }] = [member.node, output];
      const isStream = role === "stdout" || role === "stderr";
      const rival = destination === null ? undefined : placed.get(destination);
      if (rival === undefined) placed.set(destination, hash);
      if (number === 0) return [output];
      if (rival !== undefined && (rival === hash || sizeBytes === 0)) return [];
      return [
        {
          ...output,
          role: isStream ? "file" : role,
          path: isStream ? `node-${number}.${role}.txt` : `node-${number}/${path}`,
          destination: rival === undefined ? destination : `${destination}.node${number}`,
        },
      ];
    }),
  );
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
