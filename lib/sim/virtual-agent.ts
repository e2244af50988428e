import { ClassAd } from "@/lib/classad";
import type { Connection } from "@/lib/engine";
import {
  type AttemptEnd,
  type AttemptPhase,
  type Capabilities,
  type Exit,
  GROWING_LIMITS,
  type GrowingLimit,
  type MachineFacts,
  missingCapabilities,
  type Resources,
  SNAPSHOT_ATTRIBUTES,
  type SnapshotOrder,
  UNSENSED,
} from "@/lib/model";
import { Lines, LocalPolicy, RECALLED } from "@/lib/policy";
import { AGENT_PROTOCOL, type FromAgent, type Launch, type ToAgent } from "@/lib/protocol";
import { assertThat } from "./assert-that";

/** One WebSocket. What is in it can still arrive after either side has moved on. */
export interface Wire {
  connection: Connection;
  agent: VirtualAgent;
  up: string[];
  down: string[];
  greeted: boolean;
}

interface Watcher {
  onReady: (id: string) => void;
  onSpawn: (id: string) => void;
  /** Whether the snapshot with these files turns out to be one that can be restored. */
  canRestore: (hashes: string[]) => boolean;
}

/** The output names its attempt, so that it can be told whose result was accepted. */
export function exited(id: string, exit: Exit, runSeconds = 1): AttemptEnd {
  const stdout = {
    role: "stdout" as const,
    path: "stdout",
    hash: "0".repeat(64),
    sizeBytes: id.length,
    executable: false,
    content: btoa(id),
  };
  return { kind: "exited", exit, usage: { runSeconds }, products: [stdout], missing: [], notices: [] };
}

/** An agent that keeps to the protocol, without processes or files. */
export class VirtualAgent {
  wire: Wire | undefined;
  readonly running = new Map<string, Exclude<AttemptPhase, "ended">>();
  readonly spool = new Map<string, AttemptEnd>();
  /** The hashes of the software that it has unpacked. They are on disk, like its spool. */
  readonly trees = new Set<string>();
  /** The attempts that build software. */
  readonly builds = new Set<string>();
  private readonly softwareOf = new Map<string, string>();
  private readonly ofGangs = new Set<string>();
  private readonly withoutNetwork = new Set<string>();
  /** What it has said of each attempt: whether it may have had side effects. */
  private readonly sideEffects = new Map<string, boolean>();
  /** What it has been told that each attempt has. */
  private readonly allocations = new Map<string, Resources>();
  private readonly seen = new Set<string>();
  /** For the attempts that may have snapshots, how long each has run and how much work it holds. */
  private readonly saving = new Map<string, SnapshotOrder & { runSeconds: number; workSeconds: number }>();
  private lines = this.noLines();
  /** The line of each attempt whose turn it is. */
  private readonly turns = new Map<string, string>();
  private nowSeconds = 0;
  private policy: LocalPolicy | undefined;
  private enrolledBy = "";

  constructor(
    readonly facts: MachineFacts,
    private readonly capabilities: Capabilities,
    private readonly watcher: Watcher,
  ) {}

  connect(connection: Connection): Wire {
    this.wire = { connection, agent: this, up: [], down: [], greeted: false };
    const running = [...this.running].map(([id, phase]) => ({ id, phase }));
    const spooled = [...this.spool.keys()].map((id) => ({ id, phase: "ended" as const }));
    this.send({
      type: "hello",
      protocol: AGENT_PROTOCOL,
      capabilities: this.capabilities.offered,
      ...this.facts,
      attempts: [...running, ...spooled, ...this.lines.waiting.map(({ id }) => ({ id, phase: "staging" as const }))],
    });
    return this.wire;
  }

  /** Its jobs die with it. Its spool is on disk. */
  crash(): void {
    this.wire = undefined;
    this.running.clear();
    this.turns.clear();
    this.lines = this.noLines();
    this.seen.clear();
  }

  receive(message: ToAgent, nowSeconds: number): void {
    this.nowSeconds = nowSeconds;
    this.lines.tick(nowSeconds * 1000);
    switch (message.type) {
      case "welcome":
        this.enrolledBy = message.enrolledBy;
        this.receive({ type: "room", room: message.room }, nowSeconds);
        for (const { id, verdict } of message.verdicts)
          if (verdict === "keep") this.reportSideEffects(id);
          else this.receive({ type: verdict, id }, nowSeconds);
        return this.trees.size > 0 ? this.reportCache() : undefined;
      case "room": {
        const condition = {
          link: "online",
          sensed: { senses: UNSENSED, at: 0 },
          admin: "enabled",
          free: this.facts.resources,
          attempts: 0,
        } as const;
        this.policy = new LocalPolicy(this.facts, message.room, this.enrolledBy, () => condition);
        return;
      }
      // A virtual PC never grows drowsy, has no network adapter or files, and runs no release.
      case "input":
      case "sleep":
      case "wake":
      case "update":
      case "chirped":
      case "keep-evidence":
      case "look":
      case "shell":
        return;
      case "launch":
        if (this.seen.has(message.id)) return;
        this.seen.add(message.id);
        return this.lines.add(message, nowSeconds * 1000);
      case "recall":
        return this.lines.remove(message.id) && this.end(message.id, { kind: "declined", reason: RECALLED });
      case "start":
        return this.running.get(message.id) === "ready" ? this.spawn(message.id) : undefined;
      case "stop":
        return this.running.get(message.id) === "running"
          ? this.end(message.id, exited(message.id, { signal: 9 }))
          : undefined;
      case "vacate":
        this.receive({ type: "recall", id: message.id }, nowSeconds);
        return this.running.has(message.id)
          ? this.end(message.id, { kind: "evicted", reason: message.reason })
          : undefined;
      case "take-snapshot":
        return this.takeSnapshot(message.id);
      case "allocated":
        return this.takeAllocation(message);
      case "read":
        return this.send({ type: "chunk", request: message.request, from: 0, content: "" });
      case "resend": {
        const end = this.spool.get(message.id);
        return end && this.send({ type: "ended", id: message.id, end });
      }
      case "kill":
      case "ack":
        this.lines.remove(message.id);
        this.running.delete(message.id);
        this.spool.delete(message.id);
        this.endTurn(message.id, false);
    }
  }

  /** It has staged its inputs. */
  start(id: string): void {
    this.unpackSoftwareOf(id);
    if (!this.ofGangs.has(id)) return this.spawn(id);
    this.running.set(id, "ready");
    this.watcher.onReady(id);
    this.send({ type: "progress", id, phase: "ready" });
  }

  private unpackSoftwareOf(id: string): void {
    const hash = this.softwareOf.get(id);
    if (hash === undefined || this.trees.has(hash)) return;
    this.trees.add(hash);
    this.reportCache();
  }

  emptyCache(): void {
    this.trees.clear();
    this.reportCache();
  }

  private reportCache(): void {
    this.send({ type: "cache", entries: Array.from(this.trees, (key) => ({ key })) });
  }

  private spawn(id: string): void {
    this.running.set(id, "running");
    this.watcher.onSpawn(id);
    this.send({ type: "progress", id, phase: "running" });
    this.restore(id);
    if (!this.capabilities.offered.includes("no-network") || this.ofGangs.has(id)) return;
    this.sideEffects.set(id, false);
    this.reportSideEffects(id);
  }

  private restore(id: string): void {
    const saving = this.saving.get(id);
    if (!saving) return;
    for (const { number, products, workSeconds } of saving.restore) {
      if (this.watcher.canRestore(products.map(({ hash }) => hash))) {
        saving.workSeconds = workSeconds;
        return this.send({ type: "snapshot-note", id, note: { kind: "restored", number } });
      }
      this.send({ type: "snapshot-note", id, note: { kind: "not-restored", number, reason: "Simulated" } });
    }
  }

  freeze(id: string, isFrozen: boolean): void {
    const phase = isFrozen ? "frozen" : "running";
    if (this.ofGangs.has(id)) return;
    this.running.set(id, phase);
    this.send({ type: "progress", id, phase });
  }

  takeSnapshot(id: string): void {
    const saving = this.saving.get(id);
    if (!saving || this.running.get(id) !== "running") return;
    const runSeconds = ++saving.runSeconds;
    const hash = [...id.split("."), runSeconds].join("a").padStart(64, "f");
    const products = [{ role: "file" as const, path: "image", hash, sizeBytes: 1, executable: false }];
    const snapshot = { platform: this.platform, system: null, workSeconds: ++saving.workSeconds };
    this.send({ type: "checkpoint", id, runSeconds, products, snapshot });
  }

  private get platform(): string {
    return this.facts.attributes[SNAPSHOT_ATTRIBUTES.platform]?.replaceAll('"', "") ?? "";
  }

  /** A running job dials out. */
  useNetwork(id: string): void {
    if (this.withoutNetwork.has(id)) return this.end(id, { kind: "dropped", reason: "Simulated" });
    if (this.sideEffects.get(id) !== false) return;
    this.sideEffects.set(id, true);
    this.reportSideEffects(id);
  }

  /** Whether it has ever said that another attempt of the same job had no side effects. */
  hasVouchedFor(copy: string): boolean {
    const job = copy.replace(/\d+$/, "");
    return [...this.sideEffects.keys()].some((id) => id.startsWith(job));
  }

  private reportSideEffects(id: string): void {
    const mayHaveAny = this.sideEffects.get(id);
    if (mayHaveAny !== undefined) this.send({ type: "side-effects", id, mayHaveAny });
  }

  end(id: string, end: AttemptEnd): void {
    this.running.delete(id);
    this.spool.set(id, end);
    this.send({ type: "ended", id, end });
    this.endTurn(id, end.kind === "exited");
  }

  private endTurn(id: string, hasExited: boolean): void {
    const line = this.turns.get(id);
    this.turns.delete(id);
    if (line !== undefined) this.lines.noteEnd(line, hasExited, this.nowSeconds * 1000);
  }

  private noLines(): Lines<Launch> {
    return new Lines<Launch>(
      (launch) => this.launch(launch, this.nowSeconds),
      ({ id }, reason) => this.end(id, { kind: "declined", reason }),
    );
  }

  /** A running job has come to use a little more than it has. */
  outgrow(id: string, limit: GrowingLimit): void {
    const { amount, unitBytes } = GROWING_LIMITS[limit];
    const had = this.allocations.get(id)?.[amount] ?? 0;
    this.send({ type: "outgrown", id, limit, had, usedBytes: (had + 1) * unitBytes });
  }

  private takeAllocation({ id, limit, had, has }: Extract<ToAgent, { type: "allocated" }>): void {
    const { amount, unitBytes } = GROWING_LIMITS[limit];
    const resources = this.allocations.get(id);
    if (!resources || !this.running.has(id)) return;
    assertThat(has >= had, `${id} was told of more ${limit} than the portal has kept for it`);
    if (has > resources[amount]) this.allocations.set(id, { ...resources, [amount]: has });
    else if (had === resources[amount])
      this.end(id, { kind: "exceeded", limit, reason: "Simulated", runSeconds: 1, usedBytes: (had + 1) * unitBytes });
  }

  private launch({ id, owner, resources, order, line }: Launch, nowSeconds: number): void {
    assertThat(line === undefined || ![...this.turns.values()].includes(line), `${id} began out of its turn`);
    if (line !== undefined) this.turns.set(id, line);
    assertThat(missingCapabilities(order.needs ?? [], this.capabilities).length === 0, `${id} needs a newer agent`);
    this.allocations.set(id, resources);
    if (order.build) this.builds.add(id);
    if (order.software) this.softwareOf.set(id, order.software.archive.hash);
    if (order.withoutNetwork) this.withoutNetwork.add(id);
    if (order.snapshots) this.saving.set(id, { ...order.snapshots, runSeconds: 0, workSeconds: 0 });
    for (const { platform } of order.snapshots?.restore ?? [])
      assertThat(platform === this.platform, `${id} was offered the snapshot of another kind of PC`);
    if (order.gang) this.ofGangs.add(id);
    const reason = this.policy?.objectionTo(owner, ClassAd.fromTexts(order.ad), { nowSeconds });
    if (reason) this.end(id, { kind: "declined", reason });
    else this.running.set(id, "staging");
  }

  private send(message: FromAgent): void {
    this.wire?.up.push(JSON.stringify(message));
  }
}
