import { readdir } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { LRUCache } from "lru-cache";
import { ClassAd, type Context } from "@/lib/classad";
import {
  type AttemptPhase,
  type Instant,
  type MachineCondition,
  type MachineFacts,
  minus,
  objectionToNeeds,
  policyOptions,
  type SleepDepth,
} from "@/lib/model";
import { Lines, LocalPolicy, RECALLED } from "@/lib/policy";
import type { Launch, ToAgent } from "@/lib/protocol";
import { capabilitiesOf } from "./capabilities";
import { Attempt, type AttemptServices } from "./attempt";
import { FULL_DISK } from "../disk-space";
import type { Membership } from "../portal/membership";
import type { OwnerWatch } from "../owner/watch";
import type { DiskGuard } from "./disk-guard";
import { type Gathered, noEvidence } from "./evidence/gather";
import { EvidenceSender } from "./evidence/sender";
import { SpareFolders } from "./spare-folders";
import { Workspace } from "./workspace";

const context = (): Context => ({ nowSeconds: Date.now() / 1000, random: Math.random });

/** The machine's attempts: it does what the portal says, within the room's policy. */
export class Supervisor {
  /** A result that an earlier agent left has no ad. */
  private readonly all = new Map<string, { attempt: Attempt; ad?: ClassAd }>();
  /** So that a launch that comes twice starts nothing twice. */
  private readonly seen = new LRUCache<string, true>({ max: 10_000 });
  private readonly stopping = new Set<Promise<void>>();
  /** No launch waits for these. */
  private readonly sendingEvidence = new Set<Promise<void>>();
  private readonly services: AttemptServices;
  private readonly evidence: EvidenceSender;
  private readonly lines = new Lines<Launch>(
    (launch) => this.start(launch),
    ({ id }, reason) => this.add(id).decline(reason),
  );
  private policy: LocalPolicy | undefined;
  private idleSince: Instant = Date.now();
  private closed = false;

  constructor(
    private readonly facts: Omit<MachineFacts, "name">,
    services: Omit<AttemptServices, "spares">,
    private readonly watch: Pick<OwnerWatch, "sensed">,
    private readonly diskGuard: DiskGuard,
  ) {
    this.services = { ...services, spares: new SpareFolders(services.platform.attemptsFolder) };
    this.evidence = new EvidenceSender(services.transfers);
  }

  /** Takes up the results that an earlier agent left, and clears away its unfinished attempts. */
  async recover(): Promise<void> {
    for (const id of await readdir(this.services.platform.attemptsFolder)) {
      const workspace = this.workspaceOf(id);
      const attempt = new Attempt(id, workspace, this.services);
      const end = await workspace.savedResult();
      if (end) {
        attempt.noteEnd(end);
        this.all.set(id, { attempt });
      } else {
        await this.services.platform.endLeftovers(workspace);
        await attempt.remove();
      }
    }
  }

  list(): { id: string; phase: AttemptPhase }[] {
    const begun = [...this.all.values()].map(({ attempt: { id, phase } }) => ({ id, phase }));
    return [...begun, ...this.lines.waiting.map(({ id }) => ({ id, phase: "staging" as const }))];
  }

  find(id: string): Attempt | undefined {
    return this.all.get(id)?.attempt;
  }

  receive(message: Exclude<ToAgent, { type: "room" | "sleep" | "wake" | "update" | "input" }>): void {
    if (this.closed) return;
    switch (message.type) {
      case "welcome":
        for (const { id, verdict } of message.verdicts) {
          // The portal may have asked for it while the link was down.
          if (verdict === "kill") this.keepEvidence(id);
          this.receive({ type: verdict === "kill" ? "kill" : "resend", id });
        }
        return;
      case "launch":
        return this.launch(message);
      case "keep-evidence":
        return this.keepEvidence(message.id);
      case "kill":
        this.lines.remove(message.id);
        return this.discard(message.id);
      case "ack":
        return this.discard(message.id);
      case "recall":
      case "vacate":
        if (this.lines.remove(message.id)) return this.add(message.id).decline(RECALLED);
        return this.find(message.id)?.receive(message);
      default:
        return this.all.get(message.id)?.attempt.receive(message);
    }
  }

  get cpuSeconds(): number {
    return [...this.all.values()].reduce((sum, { attempt }) => sum + attempt.cpuSeconds, 0);
  }

  get hasWorkInHand(): boolean {
    return this.lines.areLong;
  }

  /** With no job, and no result or evidence that the portal has yet to take. */
  get isIdle(): boolean {
    return this.all.size + this.stopping.size + this.sendingEvidence.size === 0;
  }

  /** Idle, but for frozen jobs. Those need no watching, and last through the PC's sleep. */
  get isAtRest(): boolean {
    const attempts = [...this.all.values()];
    return this.stopping.size + this.sendingEvidence.size === 0 && attempts.every(({ attempt }) => attempt.isFrozen);
  }

  sleepDepth(): SleepDepth | undefined {
    return this.isAtRest ? this.policy?.sleepDepth(context()) : undefined;
  }

  /** Jobs that are running keep to the new limit on cores at once. The portal says which of them must leave. */
  adopt({ name, room, enrolledBy }: Membership): void {
    this.policy = new LocalPolicy({ ...this.facts, name }, room, enrolledBy, () => this.condition());
    for (const attempt of this.live()) attempt.keepToCores(policyOptions(room.policy).maxCores);
  }

  /** Holds each job to the room's policy and to its own limits. */
  tick(): void {
    for (const { attempt, ad } of this.all.values()) {
      if (ad && attempt.isLive) this.applyPolicy(attempt, ad);
      attempt.tick();
    }
    this.lines.tick(performance.now());
    this.diskGuard.tick(this.live());
  }

  evictAll(reason: string): void {
    this.lines.giveBackAll(reason);
    for (const attempt of this.live()) attempt.evict(reason);
  }

  /** For an agent that is about to stop. It waits for the portal to take what has been saved, but not for ever. */
  async saveSnapshots(mostMs: number): Promise<void> {
    this.closed = true;
    const saving = this.live().filter(({ running }) => running?.order.snapshots);
    for (const attempt of saving) attempt.evict("Its machine's agent was stopped");
    await Promise.race([
      Promise.all(saving.map((attempt) => attempt.untilReported())),
      sleep(mostMs, undefined, { ref: false }),
    ]);
  }

  /** Kills the jobs. Saved results stay for the next start. */
  async close(): Promise<void> {
    this.closed = true;
    this.evidence.close();
    for (const [id, { attempt }] of this.all) if (attempt.phase !== "ended") this.discard(id);
    await Promise.all([...this.stopping, ...[...this.all.values()].map(({ attempt }) => attempt.stop())]);
    await this.services.spares.close();
  }

  private live(): Attempt[] {
    return [...this.all.values()].map(({ attempt }) => attempt).filter(({ isLive }) => isLive);
  }

  private applyPolicy(attempt: Attempt, ad: ClassAd): void {
    const { name, since } = attempt.activity;
    const due = this.policy?.stepFor(ad, name, since, context(), attempt.mayFreeze);
    if (due && due.step !== "continue")
      this.lines.giveBackAll("The machine was wanted back before the job had started");
    if (due?.step === "suspend" || due?.step === "continue") attempt.suspend(due.step === "suspend");
    else if (due?.step === "freeze") {
      this.idleSince = Date.now();
      void attempt.freeze(this.facts.resources);
    } else if (due) attempt.evict(due.cause, due.step === "kill" ? 0 : Infinity);
  }

  private condition(): MachineCondition {
    const jobs = this.live();
    const free = jobs.reduce((left, { resources }) => minus(left, resources), this.facts.resources);
    return {
      link: "online",
      sensed: this.watch.sensed,
      admin: "enabled",
      free,
      attempts: jobs.length,
      activitySince: this.idleSince,
    };
  }

  private launch(launch: Launch): void {
    if (this.seen.has(launch.id) || this.all.has(launch.id) || !this.policy) return;
    this.seen.set(launch.id, true);
    this.lines.add(launch, performance.now());
  }

  /** A job that has waited in line is judged only now. */
  private start(launch: Launch): void {
    const { id, owner, order, line } = launch;
    if (this.closed || !this.policy) return;
    const ad = ClassAd.fromTexts(order.ad);
    const objection =
      objectionToNeeds(order.needs ?? [], capabilitiesOf(this.services.steps)) ??
      this.policy.objectionTo(owner, ad, context()) ??
      (this.diskGuard.hasRoom() ? undefined : FULL_DISK);
    const attempt = this.add(id, ad);
    if (objection) attempt.decline(objection);
    else attempt.start(launch, Promise.all(this.stopping));
    attempt.keepToCores(policyOptions(this.policy.room.policy).maxCores);
    if (line !== undefined)
      void attempt.untilReported().finally(() => this.lines.noteEnd(line, attempt.hasExited, performance.now()));
  }

  private add(id: string, ad?: ClassAd): Attempt {
    const attempt = new Attempt(id, this.workspaceOf(id), this.services);
    this.all.set(id, { attempt, ad });
    return attempt;
  }

  /** The portal waits for an answer even about an attempt that this agent does not have. */
  private keepEvidence(id: string): void {
    const attempt = this.all.get(id)?.attempt;
    if (attempt) attempt.keepsEvidence = true;
    else void this.evidence.send(id, () => Promise.resolve(noEvidence("Its machine no longer had its folder")));
  }

  private discard(id: string): void {
    const attempt = this.all.get(id)?.attempt;
    if (!attempt) return;
    this.all.delete(id);
    this.idleSince = Date.now();
    const stopped = attempt.stop();
    this.stopping.add(stopped);
    const gone = stopped.then(() => this.stopping.delete(stopped));
    if (!attempt.keepsEvidence) return void gone.then(() => attempt.remove());
    const gather = (): Promise<Gathered> => attempt.gatherEvidence().finally(() => void attempt.remove());
    const sent = gone.then(() => this.evidence.send(id, gather));
    this.sendingEvidence.add(sent);
    void sent.then(() => this.sendingEvidence.delete(sent));
  }

  private workspaceOf(id: string): Workspace {
    return new Workspace(join(this.services.platform.attemptsFolder, id));
  }
}
