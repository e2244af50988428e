import { createHash } from "node:crypto";
import { type Blob, EMPTY_HASH } from "@/lib/blobs";
import type { Attempt, Pool } from "@/lib/engine";
import { LIMITS, type Product } from "@/lib/model";

/**
 * The outputs that each live attempt has uploaded. A result may name only these, or an agent could claim any file
 * whose hash it knew, and collection spares them. An agent is asked to send again whatever has been forgotten, as all
 * is in a restart, so forgetting is always safe until a result has been accepted.
 */
export class Deliveries {
  private readonly sizes = new WeakMap<Attempt, Map<string, number>>();

  /** The oldest make way, since a job may save any number of checkpoints. */
  note(attempt: Attempt, { hash, sizeBytes }: Blob): void {
    const sizes = this.sizes.get(attempt) ?? new Map<string, number>();
    sizes.delete(hash);
    this.sizes.set(attempt, sizes.set(hash, sizeBytes));
    if (sizes.size > 2 * (LIMITS.filesPerJob + 2)) sizes.delete(sizes.keys().next().value ?? "");
  }

  /** Forgets the files of the checkpoint that `next` replaces, or a long job would keep all that it had ever saved. */
  supersede(attempt: Attempt | undefined, next: Product[]): void {
    if (!attempt) return;
    const kept = new Set(next.map(({ hash }) => hash));
    for (const { hash } of attempt.job.record.checkpoint?.products ?? [])
      if (!kept.has(hash)) this.sizes.get(attempt)?.delete(hash);
  }

  /** All that the pool's live attempts may yet name. */
  hashesIn({ attempts, sentAhead }: Pool): Set<string> {
    const hashes = new Set<string>();
    for (const attempt of [...attempts.values(), ...sentAhead.values()])
      for (const hash of this.sizes.get(attempt)?.keys() ?? []) hashes.add(hash);
    return hashes;
  }

  sizeOf(attempt: Attempt, hash: string): number | undefined {
    return this.sizes.get(attempt)?.get(hash);
  }

  /** Whether the portal has the very bytes that the product describes. */
  has(attempt: Attempt, product: Product): boolean {
    const { role, hash, sizeBytes, content } = product;
    if (role === "folder" || (sizeBytes === 0 && hash === EMPTY_HASH)) return true;
    return content === undefined ? this.sizeOf(attempt, hash) === sizeBytes : isWholeInline(product);
  }
}

/** Whether the bytes that came inside a message are those that it describes. */
export function isWholeInline({ hash, sizeBytes, content = "" }: Product): boolean {
  const bytes = Buffer.from(content, "base64");
  return bytes.length === sizeBytes && createHash("sha256").update(bytes).digest("hex") === hash;
}
