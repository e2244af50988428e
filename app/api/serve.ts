import { Refusal } from "@/lib/model";
import { operations } from "@/lib/protocol";
import {
  bearerIn,
  type Caller,
  type Download,
  errorReply,
  headersOfDownload,
  headersOfJson,
  isOwnOrigin,
  portal,
} from "@/lib/server/facade";
import { sessionUser } from "../session";

/** Browsers come this way. The server answers requests that have a token itself. */
export function serveOperation(request: Request): Promise<Response> {
  return answer(async () => {
    const url = new URL(request.url);
    const route = portal().routeOf(request.method, url.pathname);
    if (!route) throw new Refusal("not-found", "There is no such route. /api/v1/openapi.json lists them.");
    const length = request.headers.get("content-length");
    const reply = await portal().call(route.name, await callerOf(request), {
      params: route.params,
      query: url.searchParams,
      sizeBytes: length === null ? undefined : Number(length),
      body: request.body,
    });
    if (operations[route.name].response !== "bytes") return reply;
    return new Response((reply as Download).body, { headers: headersOfDownload(reply as Download) });
  });
}

export const serveUpload = (request: Request): Promise<Response> =>
  answer(async () => portal().upload(request, await callerOf(request)));

/** Gives JSON, and every error in the one shape. */
export async function answer(handle: () => Promise<unknown>): Promise<Response> {
  try {
    const reply = await handle();
    return reply instanceof Response ? reply : Response.json(reply, { headers: headersOfJson(200) });
  } catch (error) {
    const { status, body } = errorReply(error, (cause) => portal().logError(cause));
    return Response.json(body, { status, headers: headersOfJson(status) });
  }
}

async function callerOf(request: Request): Promise<Caller> {
  const token = bearerIn(request.headers.get("authorization"));
  if (token) return portal().accounts.holderOf(token);
  const user = await sessionUser();
  if (!user) throw new Refusal("unauthenticated", "Sign in, or send an API token.");
  if (request.method !== "GET" && request.method !== "HEAD") checkOrigin(request);
  return user;
}

function checkOrigin({ headers }: Request): void {
  if (!isOwnOrigin(headers.get("origin"), headers.get("x-forwarded-host") ?? headers.get("host")))
    throw new Refusal("forbidden", "The request came from another site.");
}
