// A webhook's address is all that anybody needs to post to it, so no message from here repeats it.

import { invalid, isLoopbackHost } from "@/lib/model";
import type { Message } from "./message";

const POST_MS = 15_000;
const TEAMS_HOSTS = /\.(logic\.azure\.(com|us)|powerplatform\.com|webhook\.office\.com)$/;

export const WHOSE_WEBHOOK = "webhook for alerts";

export function checkWebhook(address: string): URL {
  if (!/^https?:\/\//i.test(address) || !URL.canParse(address))
    throw invalid("A webhook's address starts with https://. Paste the whole of it.");
  const url = new URL(address);
  if (url.username || url.password)
    throw invalid("A webhook's address cannot have a name or a password before its host. Put a token in its path.");
  if (url.protocol === "http:" && !isLoopbackHost(url.hostname))
    throw invalid("A webhook on another computer needs https://, because its address is a secret.");
  return url;
}

/** Slack takes what is between < and > for a link or a mention. Mattermost reads the same escapes. */
const escaped = (text: string): string => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");

/** Slack and Mattermost show `text`, and a program reads `troubles`. Teams shows only an Adaptive Card. */
export function bodyFor(url: URL, { subject, paragraphs, troubles }: Message): object {
  if (!TEAMS_HOSTS.test(url.hostname))
    return {
      text: escaped([subject, ...paragraphs].join("\n\n")),
      isTest: troubles.length === 0,
      troubles: troubles.map(({ id, kind, cause, action, since }) => ({
        id,
        kind,
        cause,
        action,
        since: new Date(since),
      })),
    };
  const body = [
    { type: "TextBlock", text: subject, wrap: true, weight: "Bolder" },
    ...paragraphs.map((text) => ({ type: "TextBlock", text, wrap: true })),
  ];
  const content = { type: "AdaptiveCard", version: "1.2", body };
  return { type: "message", attachments: [{ contentType: "application/vnd.microsoft.card.adaptive", content }] };
}

export async function postToWebhook(url: URL, message: Message): Promise<void> {
  const response = await fetch(url, {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify(bodyFor(url, message)),
    // A redirect would most likely lead to a sign-in page, whose 200 would pass for a delivery.
    redirect: "manual",
    signal: AbortSignal.timeout(POST_MS),
  }).catch((error: Error & { cause?: { code?: string } }) => {
    if (error.name === "TimeoutError") throw new Error(`It did not answer within ${POST_MS / 1000} seconds.`);
    throw new Error(`It could not be reached${error.cause?.code ? ` (${error.cause.code})` : ""}.`);
  });
  await response.body?.cancel();
  if (!response.ok) throw new Error(`It answered with status ${response.status}.`);
}
