import type { IncomingMessage, ServerResponse } from "node:http";
import { pipeline } from "node:stream/promises";
import { invalid, Refusal } from "@/lib/model";
import { API_ROOT, type OperationName, operations } from "@/lib/protocol";
import { NOTICE_HEADER, REMINDER_HEADER } from "@/lib/protocol/api/headers";
import { type Download, portal } from "../facade";
import { headersOfDownload } from "../http/json";

export interface Route {
  name: OperationName;
  params: Record<string, string>;
}

/** A fixed word in a path comes before a parameter that could stand for it. */
const PATTERNS = Object.entries(operations)
  .sort(([, one], [, other]) => one.path.split("{").length - other.path.split("{").length)
  .map(([name, { method, path }]) => ({
    name: name as OperationName,
    method,
    pattern: new RegExp(`^${API_ROOT}${path.replaceAll(".", "\\.").replace(/\{(\w+)\}/g, "(?<$1>[^/]+)")}$`),
  }));

/** Throws for what Next would answer itself, and not in the one shape of errors. */
export function routeOf(method: string | undefined, path: string): Route | undefined {
  try {
    decodeURIComponent(path);
  } catch {
    throw invalid("The path has a % that is not an escape.");
  }
  const found = PATTERNS.find(
    (each) => each.method === (method === "HEAD" ? "GET" : method) && each.pattern.test(path),
  );
  if (found) {
    const params = Object.entries(found.pattern.exec(path)?.groups ?? {});
    return {
      name: found.name,
      params: Object.fromEntries(params.map(([name, text]) => [name, decodeURIComponent(text)])),
    };
  }
  const methods = PATTERNS.filter(({ pattern }) => pattern.test(path)).map((each) => each.method);
  if (methods.length > 0) throw new Refusal("not-found", `This route takes ${methods.join(" or ")}, not ${method}.`);
  return undefined;
}

/** For a request with a token. Gives the JSON to answer with, unless it has sent a file. */
export async function answerProgram(
  { name, params }: Route,
  token: string,
  request: IncomingMessage,
  response: ServerResponse,
  notice: string | undefined,
): Promise<unknown> {
  const { "content-length": length, "transfer-encoding": encoding } = request.headers;
  const caller = await portal().accounts.holderOf(token);
  if (caller.reminder) response.setHeader(REMINDER_HEADER, caller.reminder);
  if (notice) response.setHeader(NOTICE_HEADER, Buffer.from(notice).toString("base64"));
  const reply = await portal().call(name, caller, {
    params,
    query: new URLSearchParams(request.url?.replace(/^[^?]*/, "")),
    sizeBytes: encoding ? undefined : Number(length ?? 0),
    // Or a refusal halfway through the body would end the connection before it was sent.
    body: request.iterator({ destroyOnReturn: false }),
  });
  if (operations[name].response !== "bytes") return reply;
  const download = reply as Download;
  response.writeHead(200, headersOfDownload(download));
  if (request.method === "HEAD") return void (await download.body.cancel().then(() => response.end()));
  await pipeline(download.body, response);
}
