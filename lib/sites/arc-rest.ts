// The wire to an ARC CE: version 1.0 of its REST interface, which ARC 6 and 7 both have.

import { once } from "node:events";
import type { IncomingMessage } from "node:http";
import { request } from "node:https";
import { invalid, messageOf, type SiteAccess, type SiteSecrets, type SiteSettings } from "@/lib/model";
import { tidyPem } from "./keys";
import { CALL_LIMITS } from "./program";
import { endOf, unreadable } from "./words";

type RestAccess = Extract<SiteAccess, { by: "rest" }>;
export type Fields = Partial<Record<string, unknown>>;

interface Sending {
  method?: string;
  body?: string;
  headers?: Record<string, string>;
}

/** ARC turns XML into JSON, so one element is an object, several are a list, and none are nothing. */
export const eachOf = (value: unknown): Fields[] =>
  [value].flat().filter((each): each is Fields => typeof each === "object" && each !== null);

/** OpenSSL's errors have a plain `reason`, and a host with several addresses fails with only a `code`. */
function causeOf(error: unknown): string {
  const { name, reason, code } = error as Partial<Record<string, string>>;
  if (name === "AbortError") return `no answer within ${CALL_LIMITS.seconds} seconds`;
  return reason ?? (messageOf(error).trim() || String(code));
}

export function openRest({ access }: SiteSettings, secrets: SiteSecrets): ArcRest {
  if (access.by !== "rest") throw invalid("An ARC site is reached at the address of its service.");
  return new ArcRest(access, secrets);
}

export class ArcRest {
  private readonly base: string;

  constructor(
    private readonly access: RestAccess,
    private readonly secrets: SiteSecrets,
  ) {
    const url = new URL(access.url);
    this.base = `${url.origin}${url.pathname.replace(/(\/rest(\/[\d.]+)?)?\/*$/, "") || "/arex"}/rest/1.0`;
  }

  /** Gives `undefined` if there is no such thing. */
  async find(path: string, sending: Sending = {}): Promise<string | undefined> {
    const { status, message, text } = await this.exchange(path, sending).catch((error: unknown) => {
      throw new Error(`ARC at ${this.access.url} cannot be reached: ${causeOf(error)}`);
    });
    if (status === 404) return undefined;
    if (status >= 200 && status < 300) return text;
    throw new Error(endOf(`ARC answered ${status} ${message}\n${text.startsWith("<") ? "" : text.slice(0, 500)}`));
  }

  async get(path: string, sending?: Sending): Promise<string> {
    const text = await this.find(path, sending);
    if (text === undefined) throw new Error(`ARC has nothing at ${this.base}/${path.replace(/\?.*/, "")}`);
    return text;
  }

  /** For no jobs, ARC sends nothing at all. */
  async json(path: string, sending?: Sending): Promise<Fields> {
    const text = await this.get(path, sending);
    try {
      const value: unknown = JSON.parse(text.trim() || "{}");
      if (typeof value === "object" && value !== null && !Array.isArray(value)) return value;
    } catch {
      // Refused below, with the reply itself.
    }
    throw unreadable("ARC", text);
  }

  /** Gives each job's own answer, which may be a failure although the request was not. */
  async act(action: string, ids: string[]): Promise<Fields[]> {
    const body = JSON.stringify({ job: ids.map((id) => ({ id })) });
    const headers = { "content-type": "application/json" };
    const reply = await this.json(`jobs?action=${action}`, { method: "POST", body, headers });
    if (eachOf(reply.job).length !== ids.length) throw unreadable("ARC", JSON.stringify(reply));
    return eachOf(reply.job);
  }

  private async exchange(
    path: string,
    { method = "GET", body, headers }: Sending,
  ): Promise<{ status: number; message: string; text: string }> {
    const pem = this.secrets.certificate?.trim() ? tidyPem(this.secrets.certificate) : undefined;
    const token = this.secrets.token?.trim();
    const outgoing = request(`${this.base}/${path}`, {
      method,
      headers: { accept: "application/json", ...(token ? { authorization: `Bearer ${token}` } : {}), ...headers },
      cert: pem,
      key: pem,
      ca: this.access.authority === null ? undefined : tidyPem(this.access.authority),
      agent: false,
      signal: AbortSignal.timeout(CALL_LIMITS.seconds * 1_000),
    });
    const [reply] = (await once(outgoing.on("error", () => undefined).end(body), "response")) as [IncomingMessage];
    let text = "";
    for await (const part of reply.setEncoding("utf8"))
      if ((text += part as string).length > CALL_LIMITS.bytes) throw new Error("its reply is too long");
    return { status: reply.statusCode ?? 0, message: reply.statusMessage ?? "", text };
  }
}
