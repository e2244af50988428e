import { onCancel, onEdit, onHold, onRelease } from "@/lib/engine";
import type { Target } from "@/lib/model";
import { type Call, reachableBatch, reachableJob, type UseCase } from "./use-case";

type Steering<Input> = (call: Call, input: Input & { reason?: string }) => Promise<{ changed: number }>;

async function steer(
  { loop, caller }: Call,
  command: typeof onHold,
  target: Target,
  reason: string | undefined,
): Promise<{ changed: number }> {
  return { changed: await loop.run((pool, now) => command(pool, { target, by: caller.name, reason }, now)) };
}

function ofBatch(command: typeof onHold): Steering<{ batch: number }> {
  return async (call, { batch, reason }) =>
    steer(call, command, { batchId: (await reachableBatch(call, batch)).id }, reason);
}

function ofJob(command: typeof onHold): Steering<{ job: string }> {
  return async (call, { job, reason }) => {
    const { batch, index } = await reachableJob(call, job);
    return steer(call, command, { batchId: batch.id, index }, reason);
  };
}

export const holdBatch = ofBatch(onHold);
export const releaseBatch = ofBatch(onRelease);
export const cancelBatch = ofBatch(onCancel);
export const holdJob = ofJob(onHold);
export const releaseJob = ofJob(onRelease);
export const cancelJob = ofJob(onCancel);

export const editBatch: UseCase<"editBatch"> = async (call, { batch, attributes }) => {
  await reachableBatch(call, batch);
  return { changed: await call.loop.run((pool) => onEdit(pool, { target: { batchId: batch }, attributes })) };
};

export const editJob: UseCase<"editJob"> = async (call, { job, attributes }) => {
  const { batch, index } = await reachableJob(call, job);
  return { changed: await call.loop.run((pool) => onEdit(pool, { target: { batchId: batch.id, index }, attributes })) };
};
