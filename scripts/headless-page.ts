// An open page without a browser, for tests and benchmarks. It uses the pages' own link.

import { randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { encode } from "next-auth/jwt";
import NodeWebSocket from "ws";
import { LiveLink } from "../lib/client/live-link";
import type { OperationName, ReplyOf, RequestOf } from "../lib/protocol";
import { LIVE_PATH } from "../lib/protocol/live";
import { Cipher } from "../lib/server/secrets/cipher";

/** The value of a session's cookie, made with the key in a portal's data folder, which saves signing in. */
export function sessionTokenFor(dataFolder: string, name: string, epoch = 0): Promise<string> {
  const textOf = (...path: string[]): string => readFileSync(join(dataFolder, ...path), "utf8");
  const { pool } = JSON.parse(textOf("files", "pool.json")) as { pool: string };
  return encode({
    token: { sub: name, session: { id: randomUUID(), user: name, epoch, expiresAt: Date.now() + 3_600_000 } },
    secret: new Cipher(textOf("secret.key").trim()).sessionSecret(pool),
  });
}

export class HeadlessPage {
  readonly link: LiveLink;
  failures = 0;
  bytes = 0;
  /** Called after each message that has changed something. */
  onChange = (): void => {};

  constructor(url: string, sessionToken: string, origin = url) {
    const headers = { origin, cookie: `next-auth.session-token=${sessionToken}` };
    const connect = (): WebSocket =>
      new NodeWebSocket(url + LIVE_PATH, { headers })
        .on("error", () => {})
        .on("message", (data: Buffer) => (this.bytes += data.length)) as unknown as WebSocket;
    this.link = new LiveLink(connect, {
      changed: () => this.onChange(),
      connected: () => {},
      failed: () => Promise.resolve(void this.failures++),
    });
    this.link.start();
  }

  /** Gives a way to look at what the page has. */
  follow<Name extends OperationName>(
    name: Name,
    request: RequestOf<Name>,
  ): { readonly reply: ReplyOf<Name> | undefined; readonly error: string | undefined } {
    const key = JSON.stringify([name, request]);
    const latest = (): Partial<{ reply: unknown; error: Error }> => this.link.latest(key) ?? {};
    void this.link.read(key, name, request as object);
    return {
      get reply() {
        return latest().reply as ReplyOf<Name> | undefined;
      },
      get error() {
        return latest().error?.message;
      },
    };
  }
}
