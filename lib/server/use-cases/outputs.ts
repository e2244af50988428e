import { baseName, layoutPath, Refusal } from "@/lib/model";
import { bytesInRow, bytesOfStored } from "./downloads";
import { reachableBatch, type UseCase } from "./use-case";

export const listOutputs: UseCase<"listOutputs"> = async (call, { batch, index, after, content, limit }) => {
  const isWorkflow = (await reachableBatch(call, batch)).kind === "workflow";
  const found = await call.store.listOutputs({
    batchId: batch,
    isWorkflow,
    index,
    after,
    withContent: content,
    limit: limit + 1,
  });
  const page = found.slice(0, limit).map(({ batchId, ...output }) => ({ ...output, batch: batchId }));
  return { outputs: page, next: found.length > limit ? (page.at(-1)?.id ?? null) : null };
};

export const downloadOutput: UseCase<"downloadOutput"> = async (call, { batch, output: id }) => {
  await reachableBatch(call, batch);
  const output = await call.store.findOutput(batch, id);
  if (!output || output.role === "folder") throw new Refusal("not-found", `Batch ${batch} has no file numbered ${id}.`);
  const bytes = bytesInRow(output);
  const body = bytes ? new Blob([bytes]).stream() : await bytesOfStored(call, output.hash);
  return { name: baseName(layoutPath(output)), sizeBytes: output.sizeBytes, body };
};
