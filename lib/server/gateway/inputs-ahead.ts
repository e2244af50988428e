// To fetch a small file costs an agent and the portal more than a short job does. So while a job waits in its line, its
// small inputs are sent over the link.

import { LRUCache } from "lru-cache";
import type { Blobs } from "@/lib/blobs";
import { LIMITS } from "@/lib/model";
import { INPUTS_AHEAD_KEEP_MS, type Launch, type ToAgent } from "@/lib/protocol";

/** A job with more of them is not a short one. */
const MOST_FOR_A_JOB = 8;

/** For one link. */
export class InputsAhead {
  /** Most jobs of a batch have some inputs in common. These are forgotten well before the agent drops them. */
  private readonly sent = new LRUCache<string, true>({ max: 1_000, ttl: INPUTS_AHEAD_KEEP_MS / 2 });

  constructor(
    private readonly blobs: Pick<Blobs, "readWhole">,
    private readonly send: (message: ToAgent) => void,
  ) {}

  sendFor({ order }: Launch): void {
    const small = order.inputs
      .filter((input) => input.kind === "file")
      .filter(({ sizeBytes }) => sizeBytes > 0 && sizeBytes <= LIMITS.smallFileBytes);
    if (small.length > MOST_FOR_A_JOB) return;
    for (const { hash } of small) if (!this.sent.has(hash)) void this.sendFile(hash);
  }

  private async sendFile(hash: string): Promise<void> {
    this.sent.set(hash, true);
    // The agent then asks for it, and that request says what is wrong.
    const bytes = await this.blobs.readWhole(hash).catch(() => undefined);
    if (bytes) this.send({ type: "input", hash, content: bytes.toString("base64") });
  }
}
