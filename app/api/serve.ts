import contentDisposition from "content-disposition";
import { formatBytes, LIMITS, Refusal } from "@/lib/model";
import { type Operation, type OperationName, operations, type User } from "@/lib/protocol";
import { bearerIn, type Download, errorReply, parseWith, portal, readJson } from "@/lib/server/facade";
import { sessionUser } from "../session";

type Handler = (request: Request, context: { params: Promise<unknown> }) => Promise<Response>;

/** The route for an operation: authenticate, authorise, parse, and call its one use case, in that order. */
export function serve(name: OperationName): Handler {
  const operation: Operation = operations[name];
  return (request, { params }) =>
    answer(async () => {
      const caller = await callerOf(request);
      if (operation.adminOnly && caller.role !== "admin") throw new Refusal("forbidden", "Only an admin can do this.");
      const reply = await portal().call(name, caller, await inputOf(operation, request, await params));
      return operation.response === "bytes" ? download(reply as Download) : reply;
    });
}

export const serveUpload = (request: Request): Promise<Response> =>
  answer(async () => portal().upload(request, await callerOf(request)));

/** Gives JSON, and every error in the one shape. */
export async function answer(handle: () => Promise<unknown>): Promise<Response> {
  const headers = { "cache-control": "no-store" };
  try {
    const reply = await handle();
    return reply instanceof Response ? reply : Response.json(reply, { headers });
  } catch (error) {
    const { status, body } = errorReply(error, (cause) => portal().logError(cause));
    return Response.json(body, {
      status,
      headers: status === 401 ? { ...headers, "www-authenticate": "Bearer" } : headers,
    });
  }
}

async function callerOf(request: Request): Promise<User> {
  const token = bearerIn(request.headers.get("authorization"));
  const user = token ? await portal().accounts.userOfToken(token) : await sessionUser();
  if (!user)
    throw new Refusal(
      "unauthenticated",
      token ? "The API token is wrong, or has been ended." : "Sign in, or send an API token.",
    );
  if (!token && request.method !== "GET" && request.method !== "HEAD") checkOrigin(request);
  return user;
}

/** A browser sends the session's cookie with requests that other sites make, too. It always names the site. */
function checkOrigin({ headers }: Request): void {
  const origin = headers.get("origin") ?? "";
  const isOwn =
    URL.canParse(origin) && new URL(origin).host === (headers.get("x-forwarded-host") ?? headers.get("host"));
  if (!isOwn) throw new Refusal("forbidden", "The request came from another site.");
}

async function inputOf({ params, query, body }: Operation, request: Request, path: unknown): Promise<object> {
  const limitBytes = body === "bytes" ? LIMITS.fileBytes : LIMITS.requestBytes;
  if (Number(request.headers.get("content-length")) > limitBytes)
    throw new Refusal("too-large", `The request is larger than ${formatBytes(limitBytes)}.`);
  return {
    ...(params && parseWith(params, path)),
    ...(query && parseWith(query, Object.fromEntries(new URL(request.url).searchParams))),
    ...(body === "bytes"
      ? { bytes: request.body ?? [] }
      : body && ((await readJson(body, request.body, limitBytes)) as object)),
  };
}

/** Always as an attachment of no particular type, so that a job's HTML never runs as a page of the portal. */
function download({ name, sizeBytes, body }: Download): Response {
  const fallback = name.replace(/[^ -~]/g, "_");
  const headers = new Headers({
    "content-type": "application/octet-stream",
    "content-disposition": contentDisposition(name, { fallback }),
    "cache-control": "no-store",
  });
  if (sizeBytes !== undefined) headers.set("content-length", String(sizeBytes));
  return new Response(body, { headers });
}
