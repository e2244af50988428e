import {
  type Effect,
  onAttemptEnded,
  onCacheReport,
  onCheckpoint,
  onCreateEnrolment,
  onDisconnect,
  onEnrol,
  onHello,
  onOutgrown,
  onProgress,
  onSetRoom,
  onSideEffects,
  onSnapshotNote,
  onTick,
} from "@/lib/engine";
import { USUAL_BUDGET } from "@/lib/matchmaker";
import {
  ALL_CAPABILITIES,
  type AttemptRecord,
  type Instant,
  type MachineFacts,
  NO_CAPABILITIES,
  nodeIdOf,
} from "@/lib/model";
import { fromAgent, readMessage, toAgent } from "@/lib/protocol";
import { assertThat } from "./assert-that";
import { checkRevisionInOrder, checkSoftwareInOrder } from "./order-oracle";
import { isRefused } from "./refusals";
import { SnapshotOracle } from "./snapshot-oracle";
import { VirtualAgent, type Wire } from "./virtual-agent";
import { VirtualPortal } from "./virtual-portal";

export const ROOM = "lab";

/** A portal, its agents and the wires between them, on a virtual clock. */
export class World {
  now: Instant = Date.UTC(2030, 0, 7);
  readonly portal: VirtualPortal;
  readonly agents: VirtualAgent[];
  /** Those that the portal has not yet seen close. */
  wires: Wire[] = [];
  readonly spawned = new Set<string>();
  private readonly ready = new Set<string>();
  private readonly snapshots = new SnapshotOracle();
  private connections = 0;

  constructor(machines: MachineFacts[], admin: string, random: () => number) {
    this.portal = new VirtualPortal({ leaseMs: 30_000, random });
    const { pool } = this.portal;
    onSetRoom(pool, { name: ROOM, usualTimeZone: "UTC" }, this.now);
    onCreateEnrolment(pool, {
      tokenHash: "token",
      room: ROOM,
      createdBy: admin,
      usesLeft: machines.length,
      expiresAt: this.now + 1,
    });
    for (const { name } of machines) onEnrol(pool, { tokenHash: "token", name, credentialHash: name }, this.now);
    this.agents = machines.map(
      // Every third agent is as old as the first release.
      (facts, number) =>
        new VirtualAgent(facts, number % 3 === 2 ? NO_CAPABILITIES : ALL_CAPABILITIES, {
          onReady: (id) => this.ready.add(id),
          onSpawn: (id) => this.noteSpawn(id),
          canRestore: (hashes) => {
            if (random() < 0.7) return true;
            for (const hash of hashes) this.snapshots.unusable.add(hash);
            return false;
          },
        }),
    );
    this.commitAll();
  }

  connect(agent: VirtualAgent): void {
    this.wires.push(agent.connect(++this.connections));
  }

  /** The portal notices that a wire is dead. */
  close(wire: Wire): void {
    this.wires = this.wires.filter((other) => other !== wire);
    if (wire.agent.wire === wire) wire.agent.wire = undefined;
    onDisconnect(
      this.portal.pool,
      { machine: wire.agent.facts.name, connection: wire.connection, leaving: false },
      this.now,
    );
  }

  crashPortal(commitLanded: boolean): void {
    this.portal.crash(commitLanded, this.now);
    this.snapshots.checkKept(this.portal.database);
    this.wires = [];
    for (const agent of this.agents) agent.wire = undefined;
  }

  pass(milliseconds: number): void {
    this.now += milliseconds;
    onTick(this.portal.pool, this.now);
  }

  deliverUp(wire: Wire): void {
    const json = wire.up.shift();
    const message = json === undefined ? undefined : readMessage(fromAgent, json);
    const sender = { machine: wire.agent.facts.name, connection: wire.connection };
    const { pool } = this.portal;
    const deliver = (): void => {
      if (message?.type === "hello" && !wire.greeted)
        onHello(pool, { ...message, ...sender, credentialHash: sender.machine }, this.now);
      if (message?.type === "progress") onProgress(pool, { ...message, ...sender }, this.now);
      if (message?.type === "outgrown") onOutgrown(pool, { ...message, ...sender }, this.now);
      if (message?.type === "side-effects") onSideEffects(pool, { ...message, ...sender }, this.now);
      if (message?.type === "checkpoint") onCheckpoint(pool, { ...message, ...sender }, this.now);
      if (message?.type === "snapshot-note") onSnapshotNote(pool, { ...message, ...sender }, this.now);
      if (message?.type === "cache") onCacheReport(pool, { ...message, ...sender });
      if (message?.type === "ended") onAttemptEnded(pool, { ...message, ...sender }, this.now);
      wire.greeted ||= message?.type === "hello";
    };
    // A refusal of any other message fails the simulation, as does that of any step which is not a request.
    if (message?.type !== "hello") deliver();
    else if (isRefused(pool, "onHello", deliver)) this.close(wire);
  }

  deliverDown(wire: Wire): void {
    const json = wire.down.shift();
    const message = json === undefined ? undefined : readMessage(toAgent, json);
    if (message && wire.agent.wire === wire) wire.agent.receive(message, this.now / 1000);
  }

  finishCommit(): void {
    for (const effect of this.portal.finishCommit()) this.release(effect);
    this.snapshots.checkKept(this.portal.database);
  }

  commitAll(): void {
    this.finishCommit();
    this.portal.beginCommit(USUAL_BUDGET, this.now);
    this.finishCommit();
    this.portal.checkReload(this.now);
  }

  private release({ connection, order }: Effect): void {
    if (order.type === "launch")
      assertThat(this.recordOf(order.id) !== undefined, `${order.id} was launched before it was committed`);
    if (order.type === "launch" && order.order.withoutNetwork)
      assertThat(
        this.agents.some((agent) => agent.hasVouchedFor(order.id)),
        `${order.id} is a copy of a job that may have side effects`,
      );
    const launched = order.type === "launch" && this.recordOf(order.id);
    if (launched && order.order.snapshots)
      this.snapshots.checkOffered(this.portal.database, launched, order.order.snapshots);
    const wire = this.wires.find((each) => each.connection === connection);
    if (launched) checkRevisionInOrder(this.portal.database, launched, order.order);
    if (launched && wire) checkSoftwareInOrder(this.portal.database, launched, order.order, wire.agent.facts);
    if (wire && order.type === "dismiss") this.close(wire);
    else wire?.down.push(JSON.stringify(order));
  }

  private noteSpawn(id: string): void {
    assertThat(!this.spawned.has(id), `${id} was spawned twice`);
    this.spawned.add(id);
    const record = this.recordOf(id);
    if (!record || !this.ready.has(id)) return;
    for (const { number } of record.nodes)
      assertThat(this.ready.has(nodeIdOf(record, number)), `${id} started before node ${number} was ready`);
  }

  private recordOf(id: string): AttemptRecord | undefined {
    return this.portal.database.attempts.get(id.split(".").slice(0, 3).join("."));
  }
}
