import { createHash } from "node:crypto";
import type { Blob } from "@/lib/blobs";
import type { Attempt } from "@/lib/engine";
import { LIMITS, type Product } from "@/lib/model";

/**
 * The outputs that each live attempt has uploaded. A result may name only these, or an agent could claim any file
 * whose hash it knew. They are forgotten in a restart, and the agent is then asked to send them again.
 */
export class Deliveries {
  private readonly sizes = new WeakMap<Attempt, Map<string, number>>();

  hasRoom(attempt: Attempt): boolean {
    return (this.sizes.get(attempt)?.size ?? 0) < LIMITS.filesPerJob + 2;
  }

  note(attempt: Attempt, { hash, sizeBytes }: Blob): void {
    this.sizes.set(attempt, (this.sizes.get(attempt) ?? new Map<string, number>()).set(hash, sizeBytes));
  }

  /** Whether the portal has the very bytes that the product describes. */
  has(attempt: Attempt, { role, hash, sizeBytes, content }: Product): boolean {
    if (role === "folder") return true;
    if (content === undefined) return this.sizes.get(attempt)?.get(hash) === sizeBytes;
    const bytes = Buffer.from(content, "base64");
    return bytes.length === sizeBytes && createHash("sha256").update(bytes).digest("hex") === hash;
  }
}
