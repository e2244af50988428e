import { Refusal } from "@/lib/model";
import { streamBackup } from "../backup/write";
import { tidy } from "../storage";
import { streamOf } from "./downloads";
import { ownerFilter, reachableBatch, type UseCase } from "./use-case";

const LARGEST_SHOWN = 20;

export const getStorage: UseCase<"getStorage"> = async ({ store, quotas, caller }) => {
  const [{ usedBytes, spareBytes } = { usedBytes: 0, spareBytes: 0 }] = await store.storageUse(caller.name);
  const largest = await store.largestBatches(caller.name, LARGEST_SHOWN);
  const dataSetBytes = await store.dataSetBytesOf(caller.name);
  return { usedBytes, spareBytes, dataSetBytes, limitBytes: quotas.limitOf(caller.name), largest };
};

export const listStorage: UseCase<"listStorage"> = async ({ store, quotas }) => ({
  users: (await store.storageUse()).map((use) => ({ ...use, limitBytes: quotas.limitOf(use.user) })),
});

export const purgeBatch: UseCase<"purgeBatch"> = async (call, { batch }) => {
  const { owner, part } = await reachableBatch(call, batch);
  if (part)
    throw new Refusal("conflict", `Batch ${batch} is part of workflow ${part.workflowId}. Purge the workflow instead.`);
  const inputs = [...(await call.store.inputSizesOf(batch)).keys()];
  const batches = await call.purger.purge(batch);
  if (inputs.length > 0) await call.purger.dropUploads({ user: owner, among: inputs });
  return { batches };
};

export const purgeUploads: UseCase<"purgeUploads"> = async (call, { user = call.caller.name }) => {
  if (user !== (ownerFilter(call) ?? user))
    throw new Refusal("forbidden", "Only an admin can do this for another user.");
  call.audit.touches(user);
  return { uploads: await call.purger.dropUploads({ user }) };
};

export const tidyStorage: UseCase<"tidyStorage"> = (call) => tidy(call, Date.now());

export const takeBackup: UseCase<"takeBackup"> = async (call) => {
  await call.run(() => {}); // Its entry in the audit log comes first, since nothing may fail once the stream exists.
  const takenAt = Date.now();
  const stream = await streamBackup(call);
  stream.once("end", () => void call.backups.noteDownload(takenAt).catch((error: unknown) => call.log.error(error)));
  return { name: `gleaner-${new Date(takenAt).toISOString().slice(0, 10)}.tar`, body: streamOf(stream) };
};
