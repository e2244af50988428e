import type { IncomingMessage } from "node:http";
import { createRequire } from "node:module";
import { Readable } from "node:stream";
import { json } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import type { Outgoing, Transport } from "@/lib/client/transport";
import { NOTICE_HEADER, REMINDER_HEADER } from "@/lib/protocol/api/headers";
import { tellNoticeOnce } from "./admins-notice";
import { tell } from "./terminal";

const CONNECTING_SECONDS = 10;
/** The portal answers even a request that waits for news within 20 seconds, but may be long in syncing a large upload. */
const SILENCE_SECONDS = { reading: 60, writing: 300 };

/** An `import` of `node:http` evaluates all its exports, and TLS is needed only for HTTPS. */
const clientFor = (url: string): typeof import("node:http") =>
  createRequire(import.meta.url)(url.startsWith("https:") ? "node:https" : "node:http") as typeof import("node:http");

/** On `node:http`, since loading `fetch` and compiling its parser costs more than all the rest of a short command. */
export const overHttp: Transport = async (url, request) => {
  const message = await send(url, request);
  const status = message.statusCode ?? 0;
  tellNoticeOnce(message.headers[NOTICE_HEADER]);
  remindOnce(message.headers[REMINDER_HEADER]);
  return {
    status,
    json: () => json(message),
    response: () => new Response(Readable.toWeb(message) as ReadableStream<Uint8Array>, { status }),
  };
};

let hasReminded = false;

function remindOnce(reminder: string | string[] | undefined): void {
  if (hasReminded || typeof reminder !== "string") return;
  hasReminded = true;
  tell(reminder);
}

function send(url: string, { body, ...options }: Outgoing): Promise<IncomingMessage> {
  return new Promise((resolve, reject) => {
    let answer: IncomingMessage | undefined;
    const request = clientFor(url).request(url, { ...options, timeout: CONNECTING_SECONDS * 1000 });
    const silenceSeconds = SILENCE_SECONDS[options.method === "GET" ? "reading" : "writing"];
    request.on("response", (message) => resolve((answer = message))).on("error", reject);
    request.setTimeout(silenceSeconds * 1000).on("socket", (socket) => {
      const giveUp = (): void => {
        if (answer?.readableLength) return; // It is the reader here that has stopped, as a pager does.
        const seconds = socket.connecting ? CONNECTING_SECONDS : silenceSeconds;
        (answer ?? request).destroy(new Error(`no answer for ${seconds} seconds`));
      };
      socket.on("timeout", giveUp);
      request.on("close", () => socket.off("timeout", giveUp));
    });
    if (body === undefined || typeof body === "string") request.end(body);
    else pipeline(body instanceof Blob ? body.stream() : body, request).catch(reject);
  });
}
