import type { IncomingMessage } from "node:http";
import { TLSSocket } from "node:tls";
import { parse } from "cookie";
import { getToken } from "next-auth/jwt";
import type { Session } from "../auth/accounts";
import { isOwnOrigin } from "../http/origin";

/** The session of a WebSocket's request, if one of the portal's own pages has made it. Its account has yet to be checked. */
export async function sessionOf({ headers, socket }: IncomingMessage, secret: string): Promise<Session | undefined> {
  if (!isOwnOrigin(headers.origin, headers["x-forwarded-host"]?.toString() ?? headers.host)) return undefined;
  // Proxies differ in which of the two they call a secure WebSocket.
  const secureCookie = socket instanceof TLSSocket || /^(https|wss)$/.test(String(headers["x-forwarded-proto"]));
  const req = { cookies: parse(headers.cookie ?? ""), headers: {} } as Parameters<typeof getToken>[0]["req"];
  return (await getToken({ req, secret, secureCookie }))?.session as Session | undefined;
}
