import { EventEmitter } from "node:events";
import type { Attempt, Connection } from "@/lib/engine";
import type { FromAgent, ToAgent } from "@/lib/protocol";

type Read = Extract<ToAgent, { type: "read" }>;
type Chunk = Extract<FromAgent, { type: "chunk" }>;

const PATIENCE_MS = 5_000;

/** Asks agents for the output of running jobs. Nothing is sent unless somebody is looking. */
export class LiveStreams extends EventEmitter<{ ask: [connection: Connection, message: Read] }> {
  private readonly waiting = new Map<string, (chunk: Chunk) => void>();
  private requests = 0;

  /** Gives `undefined` if the machine does not answer. */
  async read({ id, machine: { link } }: Attempt, stream: Read["stream"], from: number): Promise<Chunk | undefined> {
    if (link.state !== "online") return undefined;
    const request = ++this.requests;
    const key = `${link.connection}/${request}`;
    let timer: NodeJS.Timeout | undefined;
    try {
      return await new Promise<Chunk | undefined>((resolve) => {
        this.waiting.set(key, resolve);
        timer = setTimeout(() => resolve(undefined), PATIENCE_MS);
        this.emit("ask", link.connection, { type: "read", id, request, stream, from });
      });
    } finally {
      clearTimeout(timer);
      this.waiting.delete(key);
    }
  }

  receive(connection: Connection, chunk: Chunk): void {
    this.waiting.get(`${connection}/${chunk.request}`)?.(chunk);
  }
}
