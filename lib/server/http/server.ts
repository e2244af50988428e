import { type IncomingMessage, type ServerResponse } from "node:http";
import { API_ROOT, USER_DOWNLOADS_ROOT } from "@/lib/protocol";
import { answerProgram, routeOf } from "../api/routes";
import { bearerIn } from "../auth/bearer-secrets";
import { setContentPolicy } from "./content-policy";
import { AgentConnections } from "../gateway/connections";
import { AgentRoutes } from "../gateway/routes";
import { ShellRelay } from "../gateway/shell-relay";
import { errorReply, headersOfJson } from "./json";
import { type Address, type Handlers, type Listener, openListener } from "./listener";
import type { LivePages } from "../live/live-pages";
import { metricsOf } from "../monitoring/metrics";
import { Pages, type PagesOptions } from "./pages";
import { PROBE_PATHS } from "./probes";
import type { Services } from "../services";
import { sendUserDownload } from "./user-downloads";

type Handler = (request: IncomingMessage, response: ServerResponse) => Promise<unknown>;

/** Agents, probes and programs with a token are answered here, since Next's router is about 20 times slower. */
export async function listen(
  services: Services,
  livePages: LivePages,
  options: Address & PagesOptions,
): Promise<Listener> {
  const { deliveries } = services;
  const pages = new Pages(options);
  const { registry, timeRequest } = metricsOf(services.loop);
  const shells = new ShellRelay(services);
  const connections = new AgentConnections(services, deliveries, shells);
  const agents = new AgentRoutes(services, deliveries, connections);

  /** Gives the JSON to answer with, unless it has answered. */
  const route: Handler = async (request, response) => {
    const path = request.url?.split("?")[0] ?? "";
    if (path === "/metrics")
      return void response.setHeader("content-type", registry.contentType).end(await registry.metrics());
    if (PROBE_PATHS.includes(path)) return { status: "ok" };
    setContentPolicy(request, response, path, options.hotReload);
    if (path.startsWith("/agent/")) return agents.handle(request, response);
    if (path.startsWith(USER_DOWNLOADS_ROOT))
      return sendUserDownload(services, path.slice(USER_DOWNLOADS_ROOT.length), request, response);
    const operation = path.startsWith(`${API_ROOT}/`) ? routeOf(request.method, path) : undefined;
    if (operation) timeRequest(operation.name, response);
    const token = bearerIn(request.headers.authorization);
    return operation && token
      ? answerProgram(operation, token, request, response, services.noticeBoard.current?.text)
      : void (await pages.handle(request, response));
  };
  const handlers: Handlers = {
    upgrade: (request, stream, head) =>
      pages.upgrade(request, stream, head) ||
      livePages.upgrade(request, stream, head) ||
      shells.upgrade(request, stream, head) ||
      connections.upgrade(request, stream, head),
    request: (request, response) =>
      void route(request, response)
        .then((reply) => reply && sendJson(response, 200, reply))
        .catch((error: unknown) => sendError(services, response, error)),
  };
  const listener = await openListener(options, handlers, services.log);
  return {
    port: listener.port,
    close() {
      livePages.close();
      shells.close();
      connections.close();
      services.watch.close();
      return listener.close();
    },
  };
}

function sendJson(response: ServerResponse, status: number, body: unknown): void {
  response.writeHead(status, headersOfJson(status)).end(JSON.stringify(body));
}

function sendError({ log }: Services, response: ServerResponse, error: unknown): void {
  const isCutOff = ["ECONNRESET", "ERR_STREAM_PREMATURE_CLOSE"].includes((error as NodeJS.ErrnoException).code ?? "");
  // A bucket can reset its connection too, and that belongs in the log.
  const callerLeft = isCutOff && response.destroyed;
  const { status, body } = errorReply(error, (cause) => callerLeft || log.error(cause));
  if (response.headersSent) return void response.destroy();
  // What is left of its body is read and dropped, or a caller who is still sending would never see the refusal.
  response.req.resume();
  sendJson(response, status, body);
}
