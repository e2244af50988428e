import type { IncomingMessage } from "node:http";
import type { Duplex } from "node:stream";
import { type WebSocket, WebSocketServer } from "ws";
import {
  type Connection,
  type Effect,
  isCopiedCredential,
  type Machine,
  onAttemptEnded,
  onCacheReport,
  onChirp,
  onDisconnect,
  onFaults,
  onHello,
  onOutgrown,
  onProgress,
  onSelftest,
  onSense,
  onSideEffects,
  onSleepRequest,
  onSnapshotNote,
  type Sender,
} from "@/lib/engine";
import { formatBytes, LIMITS, messageOf } from "@/lib/model";
import {
  AGENT_PATHS,
  CLOSE_CODES,
  type FromAgent,
  fromAgent,
  type Launch,
  PING_MS,
  readMessage,
  subjectOf,
  type ToAgent,
} from "@/lib/protocol";
import { bearerIn, hashOfSecret } from "../auth/bearer-secrets";
import type { Services } from "../services";
import { AttemptReports } from "./attempt-reports";
import { answersPing } from "./answers-ping";
import type { Deliveries } from "./deliveries";
import { InputsAhead } from "./inputs-ahead";
import type { ShellRelay } from "./shell-relay";

interface Link extends Sender {
  socket: WebSocket;
  stream: Duplex;
  credentialHash: string;
  missedPings: number;
  pings?: NodeJS.Timeout;
  isRefused?: boolean;
  /** Whether its hello waits for another link of the machine to answer a ping. */
  isWaiting?: boolean;
  inputsAhead?: InputsAhead;
}

/** A link whose message took longer than this is not read for some times as long. */
const SLOW_MESSAGE_MS = 10;
const REST_FOR_EACH_MS = 4;
/** Nor is one that leaves more than this unread, which would pile up in the portal's memory. */
const MOST_UNREAD_BYTES = 4 * 1024 ** 2;
/** A ping may wait behind a long launch, which is given the time that it takes on a link as slow as this. */
const LEAST_BYTES_PER_PING = 1024 ** 2;
/** An agent has one, and for a while those that broke without a word. */
const LINKS_PER_MACHINE = 4;
/** While machines come back from a restart of the portal, and more than this many are still away, no job is started. */
const MANY_AWAY = 100;
const BETWEEN_RETURNS_MS = 100;

/** The agents' WebSockets: messages become commands, and effects become messages. */
export class AgentConnections {
  private readonly server = new WebSocketServer({
    noServer: true,
    maxPayload: LIMITS.agentMessageBytes,
    clientTracking: false,
    // One message of each link for each turn of the event loop, so that a flood delays only its sender.
    allowSynchronousEvents: false,
  });
  private readonly connections = new Map<Connection, Link>();
  private readonly byMachine = new Map<string, Link[]>();
  private readonly reports: AttemptReports;
  private lastConnection = 0;
  /** Machines that had jobs when the portal started, and have yet to dial. Their leases are running. */
  private readonly awaited: Set<string>;

  constructor(
    private readonly services: Services,
    deliveries: Deliveries,
    private readonly shells: ShellRelay,
  ) {
    this.reports = new AttemptReports(services, deliveries, ({ connection }, id) => {
      const link = this.connections.get(connection);
      if (link) this.send(link, { type: "resend", id });
    });
    const away = [...services.loop.pool.machines.values()].filter(({ link }) => link.state === "suspect");
    this.awaited = new Set(away.map(({ record }) => record.name));
    services.loop.on("effect", (effect) => this.release(effect));
    const ask = (connection: Connection, message: ToAgent): void =>
      this.connections.get(connection)?.socket.send(JSON.stringify(message));
    services.streams.on("ask", ask);
    shells.on("ask", ask);
  }

  upgrade(request: IncomingMessage, stream: Duplex, head: Buffer): void {
    const credentialHash = hashOfSecret(bearerIn(request.headers.authorization) ?? "");
    const machine = this.services.loop.pool.machinesByCredential.get(credentialHash)?.record.name;
    if (request.url === AGENT_PATHS.link && machine !== undefined) {
      return this.server.handleUpgrade(request, stream, head, (socket) =>
        this.accept({ socket, stream, machine, credentialHash, connection: ++this.lastConnection, missedPings: 0 }),
      );
    }
    const status = request.url === AGENT_PATHS.link ? "401 Unauthorized" : "404 Not Found";
    stream
      .on("error", () => {})
      .end(`HTTP/1.1 ${status}\r\nConnection: close\r\nContent-Length: 0\r\n\r\n`, () => stream.destroy());
  }

  /** The engine is not told: the next portal gives every machine a whole lease anyway. */
  close(): void {
    for (const { socket, pings } of this.connections.values()) {
      clearInterval(pings);
      socket.removeAllListeners("close").removeAllListeners("message").terminate();
    }
  }

  /** The names of those whose agents are there now. A link that does not answer is closed. */
  async answeringAmong(machines: Machine[]): Promise<string[]> {
    const links = machines.flatMap((machine) => this.linkOf(machine) ?? []);
    const answers = await Promise.all(links.map(answersPing));
    return links.filter((_, at) => answers[at]).map(({ machine }) => machine);
  }

  private linkOf(machine: Machine | undefined): Link | undefined {
    return machine?.link.state === "online" ? this.connections.get(machine.link.connection) : undefined;
  }

  /** A second agent with a machine's credential is turned away while the first answers, and so is one on other hardware. */
  private greet(link: Link, hello: Extract<FromAgent, { type: "hello" }>): void {
    const { loop, log } = this.services;
    const { socket, connection, credentialHash } = link;
    const machine = loop.pool.machinesByCredential.get(credentialHash);
    const turnAway = (): void => {
      link.isRefused = true;
      log.warn({ machine: link.machine }, "An agent with a copy of this machine's credential was turned away.");
      socket.close(CLOSE_CODES.superseded);
    };
    if (machine && hello.pc && isCopiedCredential(machine, hello.pc)) return turnAway();
    const inUse = this.linkOf(machine);
    const isSameAgent = inUse === link || (hello.pc?.run !== undefined && hello.pc.run === machine?.record.pc?.run);
    if (inUse && !isSameAgent && inUse.socket.readyState === socket.OPEN) {
      link.isWaiting = true;
      return void answersPing(inUse).then((isThere) => {
        link.isWaiting = false;
        if (isThere) turnAway();
        else if (socket.readyState === socket.OPEN) this.read(link, JSON.stringify(hello));
      });
    }
    loop.post((pool, now) => onHello(pool, { ...hello, connection, credentialHash }, now));
    if (hello.isolation === "none")
      log.warn(
        { machine: link.machine, connection },
        "This machine cannot isolate jobs, so it runs only those of the user who enrolled it.",
      );
  }

  private accept(link: Link): void {
    const { socket, connection, machine } = link;
    this.connections.set(connection, link);
    if (this.awaited.delete(machine) && this.awaited.size > MANY_AWAY)
      this.services.loop.deferMatching(BETWEEN_RETURNS_MS);
    const own = [...(this.byMachine.get(machine) ?? []), link];
    // Clones that start together may all dial with the original's credential, and must not push its link out.
    const inUse = this.linkOf(this.services.loop.pool.machines.get(machine));
    if (own.length > LINKS_PER_MACHINE) own.splice(own[0] === inUse ? 1 : 0, 1)[0]?.socket.terminate();
    this.byMachine.set(machine, own);
    socket.on("error", (error) => this.services.log.warn({ machine }, `The link broke: ${error.message}`));
    // Each link has its own timer. To ping 5,000 at once would hold up every request for a twentieth of a second.
    link.pings = setInterval(() => ping(link), PING_MS);
    // Any bytes count, since the answer to a ping may wait behind a long message.
    link.stream.on("data", () => (link.missedPings = 0));
    socket.on("ping", () => pace(socket, 0));
    socket.on("message", (data: Buffer) => {
      const start = performance.now();
      if (!link.isRefused && !link.isWaiting) this.read(link, data.toString());
      pace(socket, performance.now() - start);
    });
    socket.on("close", (code) => {
      clearInterval(link.pings);
      this.connections.delete(connection);
      this.shells.noteLinkClosed(connection);
      const others = this.byMachine.get(machine)?.filter((each) => each !== link) ?? [];
      if (others.length > 0) this.byMachine.set(machine, others);
      else this.byMachine.delete(machine);
      this.services.loop.post((pool, now) =>
        onDisconnect(pool, { machine, connection, leaving: code === CLOSE_CODES.leaving }, now),
      );
    });
  }

  private read(link: Link, json: string): void {
    try {
      const message = readMessage(fromAgent, json);
      if (message) this.receive(link, message, json.length);
    } catch (error) {
      const { machine, connection } = link;
      const attempt = subjectOf(json)?.id;
      if (attempt !== undefined) return this.reports.refuse({ machine, connection }, attempt, error);
      const cause = messageOf(error).slice(0, 1_000);
      link.isRefused = true;
      this.services.log.warn({ machine }, `A message was refused: ${cause}`);
      link.socket.close(CLOSE_CODES.refused, cause.replace(/[^ -~]+/g, " ").slice(0, 120));
    }
  }

  private receive(link: Link, message: FromAgent, characters: number): void {
    const { loop } = this.services;
    const sender = { machine: link.machine, connection: link.connection };
    // Adding to a copy of the message would be tens of times slower.
    const report = <Message extends FromAgent>(said: Message): Message & Sender => Object.assign(said, sender);
    switch (message.type) {
      case "hello":
        return this.greet(link, message);
      case "progress":
        // A gang waits until all its nodes are ready.
        return loop[message.phase === "ready" ? "post" : "mention"]((pool, now) =>
          onProgress(pool, report(message), now),
        );
      case "outgrown":
        return loop.post((pool, now) => onOutgrown(pool, report(message), now));
      case "side-effects":
        return loop.post((pool, now) => onSideEffects(pool, report(message), now));
      case "senses":
        return loop.post((pool, now) => onSense(pool, report(message), now));
      case "faults":
        return loop.post((pool) => onFaults(pool, report(message)));
      case "selftest":
        return loop.mention((pool) => onSelftest(pool, report(message)));
      case "cache":
        return loop.mention((pool) => onCacheReport(pool, report(message)));
      case "snapshot-note":
        return loop.post((pool, now) => onSnapshotNote(pool, report(message), now));
      case "drowsy":
        return loop.post((pool, now) => onSleepRequest(pool, sender, now));
      case "chirp":
        return loop.post((pool) => onChirp(pool, report(message)));
      case "shell":
        return this.shells.receive(link.connection, message);
      case "chunk":
      case "found":
        return this.services.streams.receive(link.connection, message);
      case "checkpoint":
      case "ended":
      case "uploaded":
        return this.reports.receive(sender, message, characters);
    }
  }

  private release({ connection, order }: Effect): void {
    const link = this.connections.get(connection);
    if (!link) return;
    if (order.type === "dismiss") link.socket.close(CLOSE_CODES[order.cause]);
    else this.send(link, order);
    if (order.type === "launch" && (order.line ?? order.id) !== order.id) this.sendInputsAhead(link, order);
  }

  /** A link that cannot keep up with its launches is sent nothing more. */
  private sendInputsAhead(link: Link, launch: Launch): void {
    link.inputsAhead ??= new InputsAhead(this.services.blobs, (message) => {
      if (link.socket.bufferedAmount < MOST_UNREAD_BYTES / 8) this.send(link, message);
    });
    link.inputsAhead.sendFor(launch);
  }

  /** A result's acknowledgement and the next launch mostly come of one commit, and leave in one write. */
  private send(link: Link, message: ToAgent): void {
    const { socket, stream } = link;
    const json = Buffer.from(JSON.stringify(message));
    if (message.type === "launch" && json.length > LIMITS.launchBytes) return this.failLaunch(link, message.id);
    stream.cork();
    process.nextTick(() => stream.uncork());
    socket.send(json, { binary: false });
  }

  /** Sending it would break the link, and with that the machine's other jobs. */
  private failLaunch({ machine, connection }: Link, id: string): void {
    const reason = `Its settings and the names of its files come to over ${formatBytes(LIMITS.launchBytes)}`;
    const report = { machine, connection, id, end: { kind: "unrunnable" as const, reason } };
    this.services.loop.post((pool, now) => onAttemptEnded(pool, report, now));
  }
}

function ping(link: Link): void {
  const pingsToSend = link.socket.bufferedAmount / LEAST_BYTES_PER_PING;
  if (++link.missedPings > 3 + pingsToSend) link.socket.terminate();
  else link.socket.ping();
}

function pace(socket: WebSocket, spentMs: number): void {
  const isBacklogged = (): boolean => socket.readyState === socket.OPEN && socket.bufferedAmount > MOST_UNREAD_BYTES;
  if (socket.isPaused || (spentMs < SLOW_MESSAGE_MS && !isBacklogged())) return;
  socket.pause();
  const rest = setTimeout(
    () => (isBacklogged() ? rest.refresh() : socket.resume()),
    Math.max(spentMs, SLOW_MESSAGE_MS) * REST_FOR_EACH_MS,
  );
}
