import type { Pool } from "../pool";
import type { Batch, Line } from "../state";

/** Asks for its jobs back. The agent keeps one that it has started by then, so no job is run twice for this. */
export function recall(pool: Pool, line: Line): void {
  line.source = undefined;
  for (const { id, record, machine } of [line.holder, ...line.waiting])
    if (record.startedAt === null) pool.tell(machine, { type: "recall", id });
}

/** For when the batch's queued jobs have changed, since those that wait in line should change with them. */
export function recallLinesOf(pool: Pool, batch: Batch): void {
  if (!batch.record.memo.sentAhead) return;
  for (const line of pool.lines.values()) if (line.holder.job.batch === batch) recall(pool, line);
}
