import { EventEmitter, once } from "node:events";
import { readFile } from "node:fs/promises";
import { createServer, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { CondaChannel } from "../conda-channel";

/** The pool's conda mirror, on loopback. It can keep a build waiting, so that faults strike in the midst of it. */
export class Mirror {
  readonly channel: CondaChannel;
  /** Whether a build is waiting for a package. */
  isHoldingABuild = false;
  private readonly server = createServer(({ url = "" }, response) => void this.answer(url, response));
  private held: Promise<unknown> = Promise.resolve();

  private constructor(private readonly folder: string) {
    this.channel = new CondaChannel(folder);
  }

  static async start(folder: string): Promise<Mirror> {
    const mirror = new Mirror(folder);
    await once(mirror.server.listen(0, "127.0.0.1").unref(), "listening");
    return mirror;
  }

  get url(): string {
    return `http://127.0.0.1:${(this.server.address() as AddressInfo).port}`;
  }

  /** No package is sent until the function that this gives is called. */
  hold(): () => void {
    const gate = new EventEmitter();
    this.held = once(gate, "open");
    this.isHoldingABuild = false;
    return () => void gate.emit("open");
  }

  private async answer(url: string, response: ServerResponse): Promise<void> {
    const { pathname } = new URL(url, this.url);
    if (pathname.endsWith(".tar.bz2")) {
      this.isHoldingABuild = true;
      await this.held;
    }
    const bytes = await readFile(join(this.folder, pathname)).catch(() => undefined);
    response.writeHead(bytes ? 200 : 404, { "content-length": bytes?.length ?? 0 }).end(bytes);
  }
}
