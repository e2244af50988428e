import { CHUNK_BYTES } from "@/lib/protocol";
import { bytesInRow } from "./downloads";
import { reachableView, type UseCase } from "./use-case";

export const readStream: UseCase<"readStream"> = async (call, { job, stream, from }) => {
  const { record } = await reachableView(call, job);
  const facts = { state: record.status.state, attempt: record.attempts };
  const attempt = call.loop.pool.batches.get(record.batchId)?.jobs.get(record.index)?.attempt;
  const live = attempt && (await call.streams.read(attempt, stream, from));
  if (live) return { ...facts, from: live.from, content: live.content };

  // A job's streams are the first of its outputs.
  const outputs = await call.store.listOutputs({
    batchId: record.batchId,
    index: record.index,
    withContent: true,
    limit: 2,
  });
  const output =
    facts.state === "active" || facts.state === "queued" ? undefined : outputs.find(({ role }) => role === stream);
  const start = Math.max(from < 0 ? (output?.sizeBytes ?? 0) + from : from, 0);
  if (!output || start >= output.sizeBytes) return { ...facts, from: start, content: "" };
  const bytes = bytesInRow(output)?.subarray(start) ?? (await call.blobs.slice(output.hash, start, CHUNK_BYTES));
  return { ...facts, from: start, content: bytes.toString("base64") };
};
