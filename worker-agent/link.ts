import { EventEmitter, once } from "node:events";
import WebSocket from "ws";
import { messageOf } from "@/lib/model";
import {
  AGENT_EXIT_CODES,
  AGENT_PATHS,
  CLOSE_CODES,
  type FromAgent,
  PING_MS,
  readMessage,
  toAgent,
  type ToAgent,
} from "@/lib/protocol";
import { backoffMs } from "./backoff";
import { Fatal } from "./errors";
import { log } from "./log";
import type { PortalHttp } from "./portal-http";

interface Events {
  message: [message: ToAgent];
  online: [];
  retired: [];
  fatal: [error: Fatal];
}

const NOT_ADMITTED =
  "The portal does not know this machine's credential, or has revoked it. Enrol again with --enrol TOKEN.";

/** The one WebSocket to the portal, dialled again whenever it drops. */
export class Link extends EventEmitter<Events> {
  private socket: WebSocket | undefined;
  private redial: NodeJS.Timeout | undefined;
  private failures = 0;
  online = false;
  private closed = false;

  constructor(
    private readonly portal: PortalHttp,
    private readonly hello: (localAddress: string | undefined) => FromAgent,
  ) {
    super();
    this.setMaxListeners(0);
  }

  /** What cannot be sent is dropped. The next hello makes up for it. */
  send(message: FromAgent): void {
    if (this.socket?.readyState === WebSocket.OPEN) this.socket.send(JSON.stringify(message));
  }

  async untilOnline(signal: AbortSignal): Promise<void> {
    if (!this.online) await once(this, "online", { signal });
  }

  /** In place of any connection that there is. */
  dial(): void {
    if (this.closed) return;
    this.hangUp();
    const headers = { authorization: `Bearer ${this.portal.credential}` };
    const socket = new WebSocket(this.portal.url + AGENT_PATHS.link, {
      ...this.portal.trust,
      headers,
      handshakeTimeout: 20_000,
      perMessageDeflate: false,
    });
    const silence = setTimeout(() => socket.terminate(), 3.5 * PING_MS);
    let cause = "";
    let localAddress: string | undefined;
    this.socket = socket;
    socket.on("upgrade", (response) => (localAddress = response.socket.localAddress));
    socket.on("open", () => this.send(this.hello(localAddress)));
    socket.on("ping", () => silence.refresh());
    socket.on("error", (error) => (cause ||= error.message || "the connection was refused"));
    socket.on("unexpected-response", (_, { statusCode }) => {
      cause = `it answered ${statusCode}`;
      if (statusCode === 401) this.emit("fatal", new Fatal(NOT_ADMITTED, AGENT_EXIT_CODES.notAdmitted));
      socket.terminate();
    });
    socket.on("message", (data: Buffer) => {
      silence.refresh();
      if (socket === this.socket) this.receive(data.toString());
    });
    socket.on("close", (code, reason) => {
      clearTimeout(silence);
      if (socket === this.socket) this.onClose(code, reason.toString() || cause || "the connection closed");
    });
  }

  /** Drops the connection, until the next `dial`. */
  hangUp(): void {
    const { socket } = this;
    clearTimeout(this.redial);
    [this.socket, this.online] = [undefined, false];
    socket?.terminate();
  }

  /** Tells the portal that this machine's jobs have been stopped, so that it need not wait for them. */
  async leave(): Promise<void> {
    this.closed = true;
    clearTimeout(this.redial);
    if (this.socket?.readyState !== WebSocket.OPEN) return this.hangUp();
    this.socket.close(CLOSE_CODES.leaving);
    await once(this.socket, "close", { signal: AbortSignal.timeout(2_000) }).catch(() => {});
  }

  private receive(json: string): void {
    let message;
    try {
      message = readMessage(toAgent, json);
    } catch (error) {
      log(`A message from the portal was not understood: ${messageOf(error)}`);
      return this.socket?.terminate();
    }
    if (message) this.emit("message", message);
    if (message?.type !== "welcome") return;
    this.online = true;
    this.failures = 0;
    this.emit("online");
  }

  private onClose(code: number, cause: string): void {
    this.online = false;
    if (this.closed) return;
    if (code === CLOSE_CODES.retired) return void this.emit("retired");
    if (code === CLOSE_CODES.revoked)
      return void this.emit("fatal", new Fatal(NOT_ADMITTED, AGENT_EXIT_CODES.notAdmitted));
    if (code === CLOSE_CODES.superseded) {
      const message =
        "Another agent has connected with this machine's credential. Each needs a folder and an enrolment of its own.";
      return void this.emit("fatal", new Fatal(message, AGENT_EXIT_CODES.notAdmitted));
    }
    if (this.failures === 0)
      log(`No link to ${this.portal.url} (${cause}). Jobs keep running, and the agent keeps trying.`);
    this.redial = setTimeout(() => this.dial(), backoffMs(this.failures++));
  }
}
