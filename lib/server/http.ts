import { once } from "node:events";
import { createServer, type IncomingMessage, type Server, type ServerResponse } from "node:http";
import next from "next";
import { invalid, Refusal } from "@/lib/model";
import { API_ROOT, operations } from "@/lib/protocol";
import { setContentPolicy } from "./content-policy";
import { CLIENT_ADDRESS_HEADER } from "./facade";
import { Deliveries } from "./gateway/deliveries";
import { Links } from "./gateway/links";
import { AgentRoutes } from "./gateway/routes";
import { errorReply } from "./json-http";
import { metricsOf } from "./metrics";
import { PROBE_PATHS } from "./probes";
import type { Services } from "./services";

type Handler = (request: IncomingMessage, response: ServerResponse) => Promise<unknown>;

export interface Listening {
  port: number;
  close(): void;
}

/** Agents and probes are answered here, since Next's router is about 20 times slower. The rest goes to Next. */
export async function listen(services: Services, host: string, port: number): Promise<Listening> {
  const deliveries = new Deliveries();
  const [agents, pages, metrics] = [
    new AgentRoutes(services, deliveries),
    await startNext(services),
    metricsOf(services.loop),
  ];
  const route: Handler = async (request, response) => {
    const path = request.url?.split("?")[0] ?? "";
    if (PROBE_PATHS.includes(path))
      return path === "/metrics"
        ? response.setHeader("content-type", metrics.contentType).end(await metrics.metrics())
        : sendJson(response, 200, { status: "ok" });
    if (path.startsWith(`${API_ROOT}/`)) checkApiPath(request.method, path);
    setContentPolicy(request, response, path);
    if (!path.startsWith("/agent/")) return pages(request, response);
    const reply = await agents.handle(request, response);
    return reply && sendJson(response, 200, reply);
  };
  // A large upload may take hours, so only silence ends a request.
  const server = createServer(
    { requestTimeout: 0, headersTimeout: 60_000, keepAliveTimeout: 30_000 },
    (request, response) => {
      request.headers[CLIENT_ADDRESS_HEADER] = request.socket.remoteAddress;
      route(request, response).catch((error: unknown) => sendError(services, response, error));
    },
  ).setTimeout(300_000);
  const links = new Links(services, deliveries);
  server.on("upgrade", (request, stream, head) => links.upgrade(request, stream, head));
  return {
    port: await bind(server, host, port),
    close() {
      links.close();
      server.close().closeAllConnections();
    },
  };
}

const API_PATHS = Object.values(operations).map(({ method, path }) => ({
  method,
  pattern: new RegExp(`^${API_ROOT}${path.replace(/\{\w+\}/g, "[^/]+")}$`),
}));

/** Next would answer these itself, and not in the one shape of errors. */
function checkApiPath(method: string | undefined, path: string): void {
  try {
    decodeURIComponent(path);
  } catch {
    throw invalid("The path has a % that is not an escape.");
  }
  const methods: string[] = API_PATHS.filter(({ pattern }) => pattern.test(path)).map((each) => each.method);
  if (methods.length > 0 && !methods.includes(method === "HEAD" ? "GET" : (method ?? "")))
    throw new Refusal("not-found", `This route takes ${methods.join(" or ")}, not ${method}.`);
}

async function startNext({ packageFolder }: Services): Promise<Handler> {
  // The portal is reached under whatever name the campus gives it, so next-auth takes its address from each request.
  process.env.AUTH_TRUST_HOST = "true";
  process.env.NEXT_TELEMETRY_DISABLED = "1";
  // Next closes WebSockets that it does not expect on the server that it is given, so it gets one that never listens.
  const app = next({ dev: false, dir: packageFolder, httpServer: createServer() });
  await app.prepare();
  return app.getRequestHandler();
}

async function bind(server: Server, host: string, port: number): Promise<number> {
  await once(server.listen(port, host), "listening").catch((error: NodeJS.ErrnoException) => {
    throw error.code === "EADDRINUSE"
      ? new Error(`Port ${port} is in use. Choose another with --port, or PORT.`)
      : error;
  });
  const address = server.address();
  return typeof address === "object" && address ? address.port : port;
}

function sendJson(response: ServerResponse, status: number, body: object): void {
  response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
}

function sendError({ log }: Services, response: ServerResponse, error: unknown): void {
  const callerLeft = ["ECONNRESET", "ERR_STREAM_PREMATURE_CLOSE"].includes((error as NodeJS.ErrnoException).code ?? "");
  const { status, body } = errorReply(error, (cause) => callerLeft || log.error(cause));
  if (response.headersSent) response.destroy();
  else sendJson(response, status, body);
}
