import { createHash } from "node:crypto";
import { LRUCache } from "lru-cache";
import { INPUTS_AHEAD_KEEP_MS } from "@/lib/protocol";

const MOST_BYTES = 4 * 1024 ** 2;

/** The small inputs that the portal has sent for jobs that wait in line. They stay in memory, and only while more keep coming. */
export class InputsAhead {
  private readonly byHash = new LRUCache<string, Buffer>({
    maxSize: MOST_BYTES,
    sizeCalculation: ({ length }) => length + 200,
  });
  private expiry: NodeJS.Timeout | undefined;

  /** One that does not match its hash is dropped, so that its job fetches it. */
  add({ hash, content }: { hash: string; content: string }): void {
    const bytes = Buffer.from(content, "base64");
    if (createHash("sha256").update(bytes).digest("hex") !== hash) return;
    this.byHash.set(hash, bytes);
    this.expiry = this.expiry?.refresh() ?? setTimeout(() => this.byHash.clear(), INPUTS_AHEAD_KEEP_MS).unref();
  }

  find(hash: string): Buffer | undefined {
    return this.byHash.get(hash);
  }
}
