import { createHash, randomBytes } from "node:crypto";
import pLimit from "p-limit";
import WebSocket from "ws";
import { ALL_CAPABILITIES, type AttemptEnd, UNSENSED } from "@/lib/model";
import { AGENT_PATHS, AGENT_PROTOCOL, type FromAgent, type ToAgent } from "@/lib/protocol";
import { backoffMs } from "@/worker-agent/portal/backoff";
import type { ThrowawayPool } from "../throwaway-pool";

const SENSES = { ...UNSENSED, consoleIdleSeconds: 3_600, keyboardIdleSeconds: 3_600 };

/**
 * An agent's side of the protocol and nothing else, so that thousands fit beside the portal. It keeps its jobs and its
 * results through a lost link, and dials again as the real one does.
 */
export class WireAgent {
  isOnline = false;
  /** Results that the portal has acknowledged. */
  accepted = 0;
  readonly credential = randomBytes(24).toString("hex");
  private readonly attempts = new Map<string, { timer: NodeJS.Timeout; end?: AttemptEnd }>();
  private socket: WebSocket | undefined;
  private redial: NodeJS.Timeout | undefined;
  private failures = 0;

  constructor(
    private readonly portal: string,
    private readonly number: number,
    private readonly cpus: number,
    private readonly jobSeconds: () => number,
    private readonly endOf = resultOf,
  ) {}

  get attemptIds(): string[] {
    return [...this.attempts.keys()];
  }

  dial(): void {
    const headers = { authorization: `Bearer ${this.credential}` };
    this.socket = new WebSocket(this.portal + AGENT_PATHS.link, {
      headers,
      perMessageDeflate: false,
      handshakeTimeout: 20_000,
    })
      .on("error", () => {})
      .on("open", () => this.hello())
      .on("message", (data: Buffer) => this.receive(JSON.parse(data.toString()) as ToAgent))
      .on("close", () => {
        this.isOnline = false;
        if (this.socket) this.redial = setTimeout(() => this.dial(), backoffMs(this.failures++));
      });
  }

  stop(): void {
    const { socket } = this;
    this.socket = undefined;
    socket?.terminate();
    clearTimeout(this.redial);
    for (const { timer } of this.attempts.values()) clearTimeout(timer);
  }

  private hello(): void {
    const { cpus, number } = this;
    this.send({
      type: "hello",
      protocol: AGENT_PROTOCOL,
      version: "simulated",
      capabilities: ALL_CAPABILITIES.offered.filter((name) => name !== "evidence" && name !== "lines"),
      resources: { cpus, memoryMiB: 4_096 * cpus + number, diskKiB: 200 * 1024 ** 2, gpus: 0 },
      attributes: { Simulated: "true", OpSys: '"LINUX"', Arch: '"X86_64"', KFlops: String(1_000_000 + 100 * number) },
      isolation: "sandbox",
      senses: SENSES,
      attempts: Array.from(this.attempts, ([id, { end }]) => ({ id, phase: end ? "ended" : "running" })),
    });
  }

  private receive(message: ToAgent): void {
    if (message.type === "welcome") {
      this.isOnline = true;
      this.failures = 0;
      for (const { id, verdict } of message.verdicts)
        this.receive({ type: verdict === "kill" ? "kill" : "resend", id });
    }
    if (message.type === "launch") this.launch(message.id);
    if (message.type === "resend") this.deliver(message.id);
    if (message.type !== "ack" && message.type !== "kill") return;
    clearTimeout(this.attempts.get(message.id)?.timer);
    if (this.attempts.delete(message.id) && message.type === "ack") this.accepted++;
  }

  private launch(id: string): void {
    const seconds = this.jobSeconds();
    const timer = setTimeout(() => {
      this.attempts.set(id, { timer, end: this.endOf(id, seconds) });
      this.deliver(id);
    }, seconds * 1000);
    this.attempts.set(id, { timer });
    this.send({ type: "progress", id, phase: "running" });
  }

  private deliver(id: string): void {
    const end = this.attempts.get(id)?.end;
    if (end) this.send({ type: "ended", id, end });
  }

  private send(message: FromAgent): void {
    if (this.socket?.readyState === WebSocket.OPEN) this.socket.send(JSON.stringify(message));
  }
}

function resultOf(id: string, runSeconds: number): AttemptEnd {
  const bytes = Buffer.from(`The result of ${id}\n`);
  const hash = createHash("sha256").update(bytes).digest("hex");
  const content = bytes.toString("base64");
  const stdout = { role: "stdout" as const, path: "stdout", hash, sizeBytes: bytes.length, executable: false, content };
  return {
    kind: "exited",
    exit: { code: 0 },
    usage: { runSeconds, peakMemoryMiB: 100 },
    products: [stdout],
    missing: [],
    notices: [],
  };
}

/** Enrolled and dialling, in dedicated rooms of 100. */
export async function startFleet(
  { api, url }: ThrowawayPool,
  size: number,
  cpus: number,
  jobSeconds: () => number,
  endOf = resultOf,
): Promise<WireAgent[]> {
  const fleet = Array.from({ length: size }, (_, number) => new WireAgent(url, number, cpus, jobSeconds, endOf));
  for (let first = 0; first < size; first += 100) {
    const room = `room-${first / 100}`;
    await api.call("setRoom", { room, preset: "dedicated" });
    const { token } = await api.call("createEnrolment", { room, uses: 100 });
    await pLimit(50).map(fleet.slice(first, first + 100), async (agent, at) => {
      await api.post(AGENT_PATHS.enrol, { token, name: `pc-${first + at}`, credential: agent.credential });
      agent.dial();
    });
  }
  return fleet;
}
