import { once } from "node:events";
import { type IncomingMessage, request } from "node:http";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import type { Chirp } from "@/lib/model";
import type { Chirped } from "./chirp-relay";
import { readMembership } from "./membership-file";

const POLL_MS = 250;

/** From inside a job. Gives the content, if there is any. It has no time limit, since the portal may be restarting. */
export async function ask(chirp: Omit<Chirp, "content">, bytes?: Buffer): Promise<Buffer | undefined> {
  const { port, token } = readMembership();
  const sent = request({ host: "127.0.0.1", port, method: "POST", agent: false, headers: { authorization: token } });
  const [response] = (await once(
    sent.end(JSON.stringify({ ...chirp, content: bytes?.toString("base64") })),
    "response",
  )) as [IncomingMessage];
  const { content, error } = (await json(response)) as Chirped;
  if (error) throw new Error(error);
  return content === undefined ? undefined : Buffer.from(content, "base64");
}

export async function awaitEntry(entry: Pick<Chirp, "shelf" | "name">): Promise<Buffer> {
  for (; ; await sleep(POLL_MS)) {
    const content = await ask({ ...entry, verb: "get" });
    if (content) return content;
  }
}
