import { EventEmitter, once } from "node:events";
import type { Socket } from "node:net";
import { LRUCache } from "lru-cache";
import WebSocket from "ws";
import { messageOf } from "@/lib/model";
import {
  AGENT_EXIT_CODES,
  AGENT_PATHS,
  CLOSE_CODES,
  type FromAgent,
  PING_MS,
  readMessage,
  subjectOf,
  toAgent,
  type ToAgent,
} from "@/lib/protocol";
import { backoffMs } from "./backoff";
import { Fatal, withTrustAdvice } from "../errors";
import { log, logEvent } from "../log";
import type { PortalHttp } from "./http";

interface Events {
  message: [message: ToAgent];
  online: [];
  retired: [];
  fatal: [error: Fatal];
}

const REVOKED =
  "The portal no longer accepts this machine's credential, since an admin has revoked it. Enrol again with --enrol and a new token.";

/** One missed ping. A portal that has frozen closes nothing, and its standby waits for an agent for only a lease. */
const SILENCE_MS = 1.5 * PING_MS;
const HANDSHAKE_MS = 10_000;
const GATHERING_MS = 25;

/** The one WebSocket to the portal, dialled again whenever it drops. */
export class Link extends EventEmitter<Events> {
  private socket: WebSocket | undefined;
  private redial: NodeJS.Timeout | undefined;
  /** The connection under the WebSocket. */
  private wire: Socket | undefined;
  private failures = 0;
  /** For each attempt that this agent has known, the number of the connection on which it did. */
  private readonly known = new LRUCache<string, number>({ max: 12_000 }); // More than `Supervisor` refuses to repeat.
  private connections = 0;
  online = false;
  /** Whether the machine's jobs can go on for a while without a word from the portal. */
  hasWorkInHand = (): boolean => false;
  private closed = false;
  /** Whether the next `dial` must enrol first, and whether that is because another agent has the credential. */
  private enrolment: { isHeldByAnother: boolean } | "under way" | undefined = { isHeldByAnother: false };

  constructor(
    private readonly portal: PortalHttp,
    private readonly hello: (localAddress: string | undefined) => FromAgent,
    private readonly enrol: (isHeldByAnother: boolean) => Promise<void>,
  ) {
    super();
    this.setMaxListeners(0);
  }

  /** What cannot be sent is dropped. The next hello makes up for it. */
  send(message: FromAgent): void {
    this.sendJson(JSON.stringify(message));
  }

  sendJson(json: string): void {
    if (this.socket?.readyState !== WebSocket.OPEN) return;
    this.gather();
    this.socket.send(json);
  }

  /** What is sent in one turn goes in one write, and so wakes the portal once. With work in hand, that of a little longer does. */
  private gather(): void {
    const { wire } = this;
    if (!wire || wire.writableCorked) return;
    wire.cork();
    if (this.hasWorkInHand()) setTimeout(() => wire.uncork(), GATHERING_MS);
    else setImmediate(() => wire.uncork());
  }

  async untilOnline(signal: AbortSignal): Promise<void> {
    if (!this.online) await once(this, "online", { signal });
  }

  /** In place of any connection that there is. */
  dial(): void {
    if (this.closed || this.enrolment === "under way") return;
    this.hangUp();
    if (!this.enrolment) return this.connect();
    const { isHeldByAnother } = this.enrolment;
    this.enrolment = "under way";
    this.enrol(isHeldByAnother).then(
      () => {
        this.enrolment = undefined;
        this.dial();
      },
      (error: Fatal) => this.emit("fatal", error),
    );
  }

  private connect(): void {
    const headers = { authorization: `Bearer ${this.portal.credential}` };
    const socket = new WebSocket(this.portal.url + AGENT_PATHS.link, {
      ...this.portal.trust,
      headers,
      handshakeTimeout: HANDSHAKE_MS,
      perMessageDeflate: false,
    });
    const silence = setTimeout(() => this.giveUp(socket), SILENCE_MS);
    let cause = "";
    this.socket = socket;
    socket.on("upgrade", (response) => (this.wire = response.socket));
    socket.on("open", () => {
      // Any bytes count, since a ping may wait behind a long message.
      this.wire?.on("data", () => silence.refresh());
      silence.refresh();
      this.greet(this.wire?.localAddress);
    });
    socket.on("error", (error) => (cause ||= error.message || "the connection was refused"));
    socket.on("unexpected-response", (_, { statusCode }) => {
      cause = `it answered ${statusCode}`;
      if (statusCode === 401) this.enrolment ??= { isHeldByAnother: false };
      socket.terminate();
    });
    socket.on("message", (data: Buffer) => {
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
    this.socket = undefined;
    if (socket) this.giveUp(socket);
  }

  /** Whatever has left the link hanging has left the transfers hanging too. A link that closes leaves them alone. */
  private giveUp(socket: WebSocket): void {
    this.online = false;
    if (socket.readyState === WebSocket.OPEN) this.portal.dropConnections();
    socket.terminate();
  }

  /** Tells the portal that this machine's jobs have been stopped, so that it need not wait for them. */
  async leave(): Promise<void> {
    this.closed = true;
    clearTimeout(this.redial);
    if (this.socket?.readyState !== WebSocket.OPEN) return this.hangUp();
    this.socket.close(CLOSE_CODES.leaving);
    await once(this.socket, "close", { signal: AbortSignal.timeout(2_000) }).catch(() => {});
  }

  private greet(localAddress: string | undefined): void {
    const hello = this.hello(localAddress);
    if (hello.type === "hello") for (const { id } of hello.attempts) this.known.set(id, this.connections);
    this.connections++;
    this.send(hello);
  }

  /**
   * A pool that was restored from a backup gives out ids again. The earlier attempt's folder and messages must not be
   * taken for the new one's, so the agent says hello without it, and the portal tries again under the next number.
   */
  private isUsedAgain(id: string): boolean {
    if (!this.known.has(id)) this.known.set(id, this.connections);
    return this.known.peek(id) !== this.connections;
  }

  private receive(json: string): void {
    let message;
    try {
      message = readMessage(toAgent, json);
    } catch (error) {
      return this.refuse(json, error);
    }
    if (message?.type === "launch" && this.isUsedAgain(message.id)) return this.dial();
    if (message) this.emit("message", message);
    if (message?.type !== "welcome") return;
    this.online = true;
    this.failures = 0;
    this.emit("online");
  }

  /** A launch that cannot be read fails its attempt alone. After anything else, a new hello puts things right. */
  private refuse(json: string, error: unknown): void {
    log(`A message from the portal was not understood: ${messageOf(error)}`);
    const subject = subjectOf(json);
    if (subject?.type !== "launch") return this.socket?.terminate();
    const reason = "The agent could not read the job's order. Its log has the cause";
    this.send({ type: "ended", id: subject.id, end: { kind: "fault", reason } });
  }

  private onClose(code: number, cause: string): void {
    this.online = false;
    if (this.closed) return;
    if (code === CLOSE_CODES.retired) return void this.emit("retired");
    if (code === CLOSE_CODES.revoked) return void this.emit("fatal", new Fatal(REVOKED, AGENT_EXIT_CODES.notAdmitted));
    if (code === CLOSE_CODES.superseded) {
      log("The credential in this folder is that of another PC or agent, so this one enrols as itself.");
      this.enrolment = { isHeldByAnother: true };
    } else if (this.failures === 0)
      logEvent(
        "warning",
        `No connection to ${this.portal.url} (${withTrustAdvice(cause)}). Jobs keep running, and the agent keeps trying.`,
      );
    this.redial = setTimeout(() => this.dial(), backoffMs(this.failures++));
  }
}
