import { Readable } from "node:stream";
import { makeZip } from "client-zip";
import { baseName, layoutPath, Refusal } from "@/lib/model";
import type { StoredOutput } from "@/lib/store";
import { type Call, reachableBatch, type UseCase } from "./use-case";

function bytesOf({ blobs }: Call, { hash, content, role }: StoredOutput): ReadableStream<Uint8Array> {
  if (content !== undefined || role === "folder") return new Blob([Buffer.from(content ?? "", "base64")]).stream();
  // Without this strategy Node counts chunks against a limit that is meant in bytes, and reads a gigabyte ahead.
  return Readable.toWeb(blobs.read(hash), { strategy: { highWaterMark: 4 } }) as ReadableStream<Uint8Array>;
}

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
  return { name: baseName(layoutPath(output)), sizeBytes: output.sizeBytes, body: bytesOf(call, output) };
};

/** Starts at once, and reads each file only as the download takes it. */
export const downloadArchive: UseCase<"downloadArchive"> = async (call, { batch }) => {
  const isWorkflow = (await reachableBatch(call, batch)).kind === "workflow";
  async function* entries(): AsyncGenerator<
    { name: string } | { name: string; input: ReadableStream<Uint8Array>; mode: number }
  > {
    for await (const output of allOutputs(call, batch, isWorkflow)) {
      const name = `batch-${output.batchId}/${layoutPath(output)}`;
      yield output.role === "folder"
        ? { name }
        : { name, input: bytesOf(call, output), mode: output.executable ? 0o755 : 0o644 };
    }
  }
  return { name: `batch-${batch}.zip`, body: makeZip(entries()) };
};

async function* allOutputs({ store }: Call, batchId: number, isWorkflow: boolean): AsyncGenerator<StoredOutput> {
  for (let after: number | undefined = 0; after !== undefined;) {
    const page: StoredOutput[] = await store.listOutputs({ batchId, isWorkflow, after, withContent: true, limit: 500 });
    yield* page;
    after = page.at(-1)?.id;
  }
}
