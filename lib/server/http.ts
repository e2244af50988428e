import { once } from "node:events";
import { createServer, type IncomingMessage, type Server, type ServerResponse } from "node:http";
import { API_ROOT } from "@/lib/protocol";
import { answerProgram, routeOf } from "./api/routes";
import { bearerIn } from "./auth/secrets";
import { setContentPolicy } from "./content-policy";
import { CLIENT_ADDRESS_HEADER } from "./facade";
import { Deliveries } from "./gateway/deliveries";
import { Links } from "./gateway/links";
import { AgentRoutes } from "./gateway/routes";
import { errorReply, headersOfJson } from "./json-http";
import { metricsOf } from "./metrics";
import { PROBE_PATHS } from "./probes";
import type { Services } from "./services";

type Handler = (request: IncomingMessage, response: ServerResponse) => Promise<unknown>;

export interface Listening {
  port: number;
  close(): void;
}

/** Agents, probes and programs with a token are answered here, since Next's router is about 20 times slower. The rest goes to Next. */
export async function listen(services: Services, host: string, port: number): Promise<Listening> {
  const deliveries = new Deliveries();
  const [agents, pages, metrics] = [new AgentRoutes(services, deliveries), pagesOf(services), metricsOf(services.loop)];
  const route: Handler = async (request, response) => {
    const path = request.url?.split("?")[0] ?? "";
    if (PROBE_PATHS.includes(path))
      return path === "/metrics"
        ? response.setHeader("content-type", metrics.contentType).end(await metrics.metrics())
        : sendJson(response, 200, { status: "ok" });
    setContentPolicy(request, response, path);
    const operation = path.startsWith(`${API_ROOT}/`) ? routeOf(request.method, path) : undefined;
    const token = bearerIn(request.headers.authorization);
    const reply = await (operation && token
      ? answerProgram(operation, token, request, response)
      : path.startsWith("/agent/")
        ? agents.handle(request, response)
        : pages(request, response).then(() => undefined));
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

/** Next takes a second to load, which agents that are coming back after a restart should not wait for. */
function pagesOf(services: Services): Handler {
  let started: Promise<Handler> | undefined;
  return async (request, response) => (await (started ??= startNext(services)))(request, response);
}

async function startNext({ packageFolder }: Services): Promise<Handler> {
  // The portal is reached under whatever name the campus gives it, so next-auth takes its address from each request.
  process.env.AUTH_TRUST_HOST = "true";
  process.env.NEXT_TELEMETRY_DISABLED = "1";
  // Next closes WebSockets that it does not expect on the server that it is given, so it gets one that never listens.
  const { default: next } = await import("next");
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

function sendJson(response: ServerResponse, status: number, body: unknown): void {
  response.writeHead(status, headersOfJson(status)).end(JSON.stringify(body));
}

function sendError({ log }: Services, response: ServerResponse, error: unknown): void {
  const callerLeft = ["ECONNRESET", "ERR_STREAM_PREMATURE_CLOSE"].includes((error as NodeJS.ErrnoException).code ?? "");
  const { status, body } = errorReply(error, (cause) => callerLeft || log.error(cause));
  if (response.headersSent) return void response.destroy();
  // What is left of its body is read and dropped, or a caller who is still sending would never see the refusal.
  response.req.resume();
  sendJson(response, status, body);
}
