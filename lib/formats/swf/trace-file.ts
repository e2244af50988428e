import { formatBytes, invalid, isRefusal, LIMITS, Refusal } from "@/lib/model";

export const traceTooLarge = (): Refusal =>
  new Refusal("too-large", `A trace may be at most ${formatBytes(LIMITS.traceBytes)}, unpacked. Use a part of it.`);

/** A small gzip file can unpack to any size, so the bytes are counted as they come. */
function withinLimit(): TransformStream<Uint8Array, Uint8Array> {
  let bytes = 0;
  return new TransformStream({
    transform(chunk, controller) {
      bytes += chunk.length;
      if (bytes > LIMITS.traceBytes) throw traceTooLarge();
      controller.enqueue(chunk);
    },
  });
}

/** A plain or gzipped file, as text for `readSwf`. */
export async function textOfTrace(file: Blob): Promise<string> {
  if (file.size > LIMITS.traceBytes) throw traceTooLarge();
  const [first, second] = new Uint8Array(await file.slice(0, 2).arrayBuffer());
  if (first !== 0x1f || second !== 0x8b) return file.text();
  const unpacked = file.stream().pipeThrough(new DecompressionStream("gzip")).pipeThrough(withinLimit());
  return new Response(unpacked).text().catch((error: unknown) => {
    throw isRefusal(error) ? error : invalid("The gzip file is damaged or cut short. Download or pack it again.");
  });
}
