// The other work that a batch has to share its machines with. It is counted in seconds of one of the batch's own jobs.

import type { Lane } from "@/lib/matchmaker";
import type { Instant } from "@/lib/model";
import type { Pool } from "../pool";
import { type Capacity, placesOf } from "./berths";
import { roughSecondsOf } from "./run-times";

export function queuedLanes({ matchmaker: { queue } }: Pool): Lane[] {
  return [...queue.byOwner.values(), ...queue.gangsByOwner.values()].flat();
}

/** Jobs that can use none of the same rooms take nothing away. */
export function workIn(pool: Pool, { shape, batchId, indices }: Lane, capacity: Capacity, now: Instant): number {
  const [{ rooms, coresPerJob }, batch] = [placesOf(pool, shape, now), pool.batches.get(batchId)];
  if (!batch || ![...rooms.keys()].some(({ name }) => capacity.byRoom.has(name))) return 0;
  return (indices.size * roughSecondsOf(batch.record, capacity.speed) * coresPerJob) / capacity.coresPerJob;
}

/** Each user's work: what is queued, and this part of what is running. */
export function workByUser(pool: Pool, capacity: Capacity, partOfRunning: number, now: Instant): Map<string, number> {
  const work = new Map<string, number>();
  const add = (owner: string, seconds: number): void => {
    if (seconds > 0) work.set(owner, (work.get(owner) ?? 0) + seconds);
  };
  for (const lane of queuedLanes(pool)) add(lane.shape.outline.owner, workIn(pool, lane, capacity, now));
  for (const { job, machine, node } of partOfRunning > 0 ? pool.attempts.values() : []) {
    const [{ record }, width] = [job.batch, node.resources.cpus / capacity.coresPerJob];
    if (capacity.byRoom.has(machine.record.room))
      add(record.owner, partOfRunning * width * roughSecondsOf(record, capacity.speed));
  }
  return work;
}
