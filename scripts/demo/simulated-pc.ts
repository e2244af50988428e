import { createHash, randomBytes } from "node:crypto";
import { once } from "node:events";
import pLimit from "p-limit";
import WebSocket from "ws";
import { ClassAd } from "@/lib/classad";
import { Client } from "@/lib/client";
import {
  ALL_CAPABILITIES,
  type Adapter,
  type AttemptEnd,
  idleSecondsAt,
  type Instant,
  type MachineCondition,
  type MachineFacts,
  seededRandom,
  type Sensed,
  type Senses,
  type Template,
  UNSENSED,
  type WorkOrder,
} from "@/lib/model";
import { LocalPolicy } from "@/lib/policy";
import {
  AGENT_PATHS,
  AGENT_PROTOCOL,
  CLOSE_CODES,
  type FromAgent,
  type Launch,
  type RequestOf,
  type ToAgent,
} from "@/lib/protocol";

interface Job {
  ad: ClassAd;
  cpus: number;
  startedAt: Instant;
  timer: NodeJS.Timeout;
}

export interface PcSpec {
  name: string;
  cpus: number;
  adapter?: Adapter;
}

const AWAY = { ...UNSENSED, consoleIdleSeconds: 3_600, keyboardIdleSeconds: 3_600 };

/**
 * A PC that speaks the agent's protocol over a real socket and keeps to its room's policy, but runs nothing. It takes only
 * jobs with a `SimulatedSeconds`, and waits that long. Its wake-ups are calls to `onWake`, and no packet is sent.
 */
export class SimulatedPc {
  onWake = (_: Adapter): void => {};
  isAsleep = false;
  private readonly facts: MachineFacts;
  readonly credential = randomBytes(24).toString("hex");
  private readonly jobs = new Map<string, Job>();
  private socket: WebSocket | undefined;
  private policy: LocalPolicy | undefined;
  private sensed: Sensed = { senses: AWAY, at: Date.now() };
  private idleSince = Date.now();

  constructor(
    private readonly portal: string,
    readonly spec: PcSpec,
  ) {
    const resources = { cpus: spec.cpus, memoryMiB: 4_096 * spec.cpus, diskKiB: 200 * 1024 ** 2, gpus: 0 };
    const attributes = { Simulated: "true", OpSys: '"LINUX"', Arch: '"X86_64"' };
    this.facts = { name: spec.name, resources, attributes, isolation: "sandbox", version: "simulated" };
  }

  async enrol(token: string): Promise<void> {
    await new Client({ url: this.portal }).post(AGENT_PATHS.enrol, {
      token,
      name: this.spec.name,
      credential: this.credential,
    });
    await this.switchOn();
  }

  async switchOn(): Promise<void> {
    if (this.socket) return;
    this.isAsleep = false;
    this.idleSince = Date.now();
    const socket = new WebSocket(this.portal + AGENT_PATHS.link, {
      headers: { authorization: `Bearer ${this.credential}` },
    });
    this.socket = socket.on("error", () => {}).on("close", () => socket === this.socket && this.switchOff());
    socket.on(
      "message",
      (data: Buffer) => socket === this.socket && this.receive(JSON.parse(data.toString()) as ToAgent),
    );
    await once(socket, "open");
    const senses = this.sensesNow();
    this.send({
      type: "hello",
      protocol: AGENT_PROTOCOL,
      capabilities: ALL_CAPABILITIES.offered.filter((name) => name !== "evidence" && name !== "lines"),
      ...this.facts,
      senses,
      adapter: this.spec.adapter,
      attempts: [],
    });
    await once(socket, "message");
  }

  switchOff(): void {
    for (const id of this.jobs.keys()) this.drop(id);
    this.socket?.close(CLOSE_CODES.leaving);
    this.socket = undefined;
  }

  sense(change: Partial<Senses>): void {
    this.sensed = { senses: { ...this.sensesNow(), ...change }, at: Date.now() };
    this.send({ type: "senses", senses: this.sensed.senses });
  }

  /** Evicts what the policy no longer allows, and asks to sleep when it says so. */
  tick(): void {
    const context = { nowSeconds: Date.now() / 1000 };
    for (const [id, { ad, startedAt }] of this.jobs) {
      const step = this.policy?.stepFor(ad, "Busy", startedAt, context);
      if (step) this.end(id, { kind: "evicted", reason: step.cause || "The owner is at the PC" });
    }
    if (this.jobs.size === 0 && this.policy?.sleepDepth(context)) this.send({ type: "drowsy" });
  }

  private sensesNow(): Senses {
    const idle = idleSecondsAt(this.sensed, "keyboardIdleSeconds", Date.now());
    return { ...this.sensed.senses, consoleIdleSeconds: idle, keyboardIdleSeconds: idle };
  }

  private receive(message: ToAgent): void {
    if (message.type === "welcome" || message.type === "room")
      this.policy = new LocalPolicy(this.facts, message.room, "", () => this.condition());
    if (message.type === "launch") this.launch(message);
    if (message.type === "kill") this.drop(message.id);
    if (message.type === "vacate") this.end(message.id, { kind: "evicted", reason: message.reason });
    if (message.type === "wake") this.onWake(message.adapter);
    if (message.type === "read") this.send({ type: "chunk", request: message.request, from: 0, content: "" });
    if (message.type !== "sleep") return;
    this.switchOff();
    this.isAsleep = true;
  }

  private condition(): MachineCondition {
    const used = [...this.jobs.values()].reduce((sum, { cpus }) => sum + cpus, 0);
    const free = { ...this.facts.resources, cpus: this.spec.cpus - used };
    return {
      link: "online",
      sensed: this.sensed,
      admin: "enabled",
      free,
      attempts: this.jobs.size,
      activitySince: this.idleSince,
    };
  }

  private launch({ id, owner, resources, order }: Launch): void {
    const ad = ClassAd.fromTexts(order.ad);
    const objection = order.ad.SimulatedSeconds
      ? this.policy?.objectionTo(owner, ad, { nowSeconds: Date.now() / 1000 })
      : "This PC is simulated, and runs no real job";
    if (objection) return this.send({ type: "ended", id, end: { kind: "declined", reason: objection } });
    const random = seededRandom(id);
    const seconds = Number(order.ad.SimulatedSeconds) * (0.4 + 0.6 * (random() + random()));
    const fails = random() < Number(order.ad.SimulatedFailures ?? 0);
    const timer = setTimeout(() => this.end(id, resultOf(order, seconds, fails, random)), seconds * 1000);
    this.jobs.set(id, { ad, cpus: resources.cpus, startedAt: Date.now(), timer });
    this.send({ type: "progress", id, phase: "running" });
  }

  private end(id: string, end: AttemptEnd): void {
    if (this.drop(id)) this.send({ type: "ended", id, end });
  }

  private drop(id: string): boolean {
    clearTimeout(this.jobs.get(id)?.timer);
    this.idleSince = Date.now();
    return this.jobs.delete(id);
  }

  private send(message: FromAgent): void {
    if (this.socket?.readyState === WebSocket.OPEN) this.socket.send(JSON.stringify(message));
  }
}

function resultOf(order: WorkOrder, runSeconds: number, fails: boolean, random: () => number): AttemptEnd {
  const bytes = Buffer.from(`Simulated job ${order.environment.GLEANER_JOB_ID}\n`);
  const hash = createHash("sha256").update(bytes).digest("hex");
  return {
    kind: "exited",
    exit: { code: Number(fails) },
    errorLine: fails ? "Error: a simulated failure" : undefined,
    usage: { runSeconds, peakMemoryMiB: Math.round(120 + 200 * random() * random()) },
    products: [
      {
        role: "stdout",
        path: "stdout",
        hash,
        sizeBytes: bytes.length,
        executable: false,
        content: bytes.toString("base64"),
      },
    ],
    missing: [],
    notices: [],
  };
}

/** Makes the room if it is new. The PCs share a subnet, and wake each other. */
export async function addSimulatedRoom(
  api: Client,
  room: RequestOf<"setRoom">,
  { prefix, count, cpus }: { prefix: string; count: number; cpus: number },
): Promise<SimulatedPc[]> {
  await api.call("setRoom", room);
  const { token } = await api.call("createEnrolment", { room: room.room, uses: count });
  const [high = 0, low = 0] = createHash("sha256").update(prefix).digest();
  const pcs = Array.from({ length: count }, (_, number) => {
    const mac = [2, 0, high, low, number >> 8, number & 255]
      .map((byte) => byte.toString(16).padStart(2, "0"))
      .join(":");
    return new SimulatedPc(api.url, {
      name: `${prefix}-${String(number + 1).padStart(2, "0")}`,
      cpus,
      adapter: { mac, subnet: `10.${high}.${low}.0/24` },
    });
  });
  for (const pc of pcs)
    pc.onWake = ({ mac }) =>
      void pcs
        .find((other) => other.isAsleep && other.spec.adapter?.mac === mac)
        ?.switchOn()
        .catch(() => {});
  await pLimit(16).map(pcs, (pc) => pc.enrol(token));
  return pcs;
}

export function simulatedBatch(name: string, jobs: number, settings: Record<string, string | number>): Template {
  const all = {
    batch_name: name,
    executable: "simulated",
    transfer_executable: "false",
    arguments: "--case $(Process)",
    request_memory: "512",
    requirements: "Simulated =?= true",
    ...settings,
  };
  return {
    version: 1,
    seed: 0,
    groups: [{ copies: jobs, settings: Object.entries(all).map(([key, value]) => ({ key, value: String(value) })) }],
  };
}
