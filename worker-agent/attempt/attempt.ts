import {
  type AttemptEnd,
  type AttemptPhase,
  type Instant,
  messageOf,
  NO_RESOURCES,
  type Resources,
  type WorkOrder,
} from "@/lib/model";
import type { Activity } from "@/lib/policy";
import type { Launch, ToAgent } from "@/lib/protocol";
import type { AwakeClock } from "../awake-clock";
import { noCheckpoints } from "../checkpoint/checkpointer";
import { log } from "../log";
import type { Platform } from "../platform/platform";
import type { Setup } from "../platform/setup";
import { NotRestored } from "../platform/snapshots";
import type { Prepared, Step } from "../prepare/step";
import { FULL_DISK, isFull, spareBytesIn } from "../disk-space";
import { Allocation } from "./allocation";
import { type Gathered, gatherEvidence } from "./evidence/gather";
import { handBackMemory, mayFreeze } from "./freezing";
import { Meter } from "./meter";
import { type Baseline, inputBytesOf, recordBaseline } from "./outputs/baseline";
import { Preparation } from "./preparation";
import { ProgramRun } from "./program-run";
import { endFor, type PortalAccess, Reporter } from "./reporter";
import { type Ran, resultOf } from "./result";
import { SideEffectWatch } from "./side-effects";
import { SidePrograms } from "./side-programs";
import type { SpareFolders } from "./spare-folders";
import { commandFor, startProgram } from "./start-program";
import type { Workspace } from "./workspace";

/** Every attempt is stopped in the end, and to make an error for each would slow short jobs. */
const STOPPED = new DOMException("The attempt was stopped", "AbortError");

/** The parts of the agent that an attempt uses. */
export interface AttemptServices extends PortalAccess {
  platform: Platform;
  steps: Step[];
  clock: AwakeClock;
  spares: SpareFolders;
}

/** What a user's shell, or a look at the job's files, needs of an attempt that is running. */
export interface RunningAttempt {
  order: WorkOrder;
  prepared: Prepared;
  workspace: Workspace;
  program: ProgramRun;
}

function setupFor({ owner, order }: Launch, batch: string, allocation: Allocation, prepared: Prepared): Setup {
  const { layers, mounts, root, jobFolder, account, gpus, network } = prepared;
  const { resumes, before, after } = prepared;
  const startsOnce = !order.checkpoints && !resumes && before.length + after.length === 0;
  return {
    user: owner,
    batch: startsOnce ? batch : undefined,
    layers,
    mounts,
    root,
    jobFolder,
    account,
    gpus,
    network,
    get limits() {
      return allocation.limits;
    },
  };
}

/** One attempt, from its launch until the portal has its result: prepare, run, collect and report. */
export class Attempt {
  phase: AttemptPhase = "staging";
  /** As the room's policy sees it. */
  activity: { name: Activity; since: Instant } = { name: "Busy", since: Date.now() };
  running: RunningAttempt | undefined;
  /** Whether the portal wants what it has printed and written. */
  keepsEvidence = false;
  /** Whether its program has run to its end. */
  hasExited = false;
  /** What was in its folder before it ran. Without this, only its streams are evidence. */
  private baseline: Baseline | undefined;
  private evidence: Promise<Gathered> | undefined;
  /** How it ends if it is stopped before its program has started. */
  private earlyEnd: AttemptEnd | undefined;
  private allocation: Allocation | undefined;
  /** With its user, since a pool that is restored gives out numbers again. */
  private batch = "";
  private program: ProgramRun | undefined;
  private working: Promise<void> = Promise.resolve();
  private readonly evicted = new AbortController();
  private readonly discarded = new AbortController();
  private readonly preparation: Preparation;
  private readonly reporter: Reporter;

  constructor(
    readonly id: string,
    private readonly workspace: Workspace,
    private readonly services: AttemptServices,
  ) {
    this.preparation = new Preparation(id, services.steps);
    this.reporter = new Reporter(id, workspace, services, this.discarded.signal);
  }

  /** `resourcesAreFree` settles when the attempts that had its resources before are gone. */
  start(launch: Launch, resourcesAreFree: Promise<unknown>): void {
    this.batch = JSON.stringify([launch.owner, launch.order.ad.ClusterId]);
    this.allocation = new Allocation(launch, (message) => this.services.link.send(message));
    this.working = this.work(launch, this.allocation, resourcesAreFree)
      .catch(endFor)
      .then((end) => this.finish(end));
  }

  decline(reason: string): void {
    this.noteEnd({ kind: "declined", reason });
    this.reporter.send();
  }

  /** By itself, this is for a result that an earlier agent saved. The portal asks for it after the next hello. */
  noteEnd(end: AttemptEnd): void {
    this.phase = "ended";
    this.hasExited = end.kind === "exited";
    this.reporter.noteEnd(end);
  }

  /** Whether it has a program running, or is about to. */
  get isLive(): boolean {
    return this.phase !== "uploading" && this.phase !== "ended";
  }

  /** What it holds of the machine now. */
  get resources(): Resources {
    return (this.isLive && this.allocation?.resources) || NO_RESOURCES;
  }

  get cpuSeconds(): number {
    return this.isLive ? (this.program?.meter.cpuSeconds ?? 0) : 0;
  }

  receive(message: ToAgent): void {
    this.preparation.receive(message);
    if (message.type === "resend") this.sendAgain();
    else if (message.type === "vacate") this.evict(message.reason);
    else if (message.type === "take-snapshot") this.program?.save();
    else if (message.type === "stop") this.program?.halt();
    else if (message.type === "read") void this.sendOutputSoFar(message);
    else if (message.type === "allocated") {
      this.allocation?.receive(message);
      this.program?.applyLimits();
    }
  }

  evict(reason: string, mostGraceSeconds = Infinity): void {
    if (!this.isLive) return;
    if (!this.earlyEnd) this.activity = { name: "Vacating", since: Date.now() };
    this.earlyEnd ??= { kind: "evicted", reason };
    this.evicted.abort();
    this.program?.interrupt({ kind: "evicted", reason }, mostGraceSeconds);
  }

  /** One that has yet to start has nothing to keep, and goes elsewhere. */
  suspend(isSuspended: boolean): void {
    if (!this.program) return this.evict("The machine was wanted back before the job had started");
    this.program.freeze("policy", isSuspended);
    // Its owner may switch the PC off before it can go on.
    if (isSuspended) this.program.save();
    this.activity = { name: isSuspended ? "Suspended" : "Busy", since: Date.now() };
    this.enter(isSuspended ? "suspended" : "running");
  }

  get mayFreeze(): boolean {
    return this.running !== undefined && mayFreeze(this.running.order, this.resources);
  }

  get isFrozen(): boolean {
    return this.isLive && this.activity.name === "Frozen";
  }

  /** It goes on as a suspended one does. */
  async freeze(machine: Resources): Promise<void> {
    this.program?.freeze("policy", true);
    const activity = (this.activity = { name: "Frozen", since: Date.now() });
    this.enter("frozen");
    const job = this.program?.process;
    const objection = job && (await handBackMemory(job, this.resources, machine).catch(messageOf));
    if (objection && this.activity === activity) this.evict(objection, 0);
  }

  /** The room's limit on the cores of all jobs together. */
  keepToCores(mostCores: number | null): void {
    if (this.allocation) this.allocation.mostCores = mostCores;
    this.program?.applyLimits();
  }

  freezeForDisk(isFrozen: boolean): void {
    this.program?.freeze("disk", isFrozen);
  }

  /** For when the disk has come down to its reserve. One that is still being prepared is writing its inputs. */
  async stopIfWriting(): Promise<void> {
    if (this.program) return this.program.stopIfWriting();
    this.earlyEnd ??= { kind: "fault", reason: FULL_DISK };
    this.evicted.abort();
  }

  tick(): void {
    if (this.isLive && !this.isFrozen) this.program?.tick();
  }

  /** Stops whatever it is doing, and leaves a result that is saved where it is. */
  async stop(): Promise<void> {
    this.discarded.abort(STOPPED);
    this.evict("The attempt was stopped", 0);
    await this.untilReported();
  }

  async untilReported(): Promise<void> {
    await this.working;
    await this.reporter.sending;
  }

  /** For an attempt that has stopped. */
  gatherEvidence(): Promise<Gathered> {
    return (this.evidence ??= gatherEvidence(this.workspace, this.baseline));
  }

  remove(): Promise<void> {
    return this.services.spares.keepOrRemove(this.batch, this.workspace);
  }

  private async work(launch: Launch, allocation: Allocation, resourcesAreFree: Promise<unknown>): Promise<AttemptEnd> {
    this.workspace.create(this.services.spares.take(this.batch));
    try {
      const ran = await this.prepare(launch, resourcesAreFree)
        .then((prepared) => this.run(launch, allocation, prepared))
        .finally(() => this.preparation.cleanUp());
      return await this.collect(launch, ran);
    } catch (error) {
      if (!(error instanceof NotRestored)) throw error;
      return this.work(await this.withoutSnapshot(launch, error), allocation, resourcesAreFree);
    }
  }

  /** Clears away a snapshot that could not be restored. The job goes on from the one before, or from its beginning. */
  private async withoutSnapshot(launch: Launch, { message: reason }: NotRestored): Promise<Launch> {
    const { snapshots } = launch.order;
    const [failed, ...restore] = snapshots?.restore ?? [];
    if (!snapshots || !failed) throw new Error(reason);
    this.reporter.noteOfSnapshot({ kind: "not-restored", number: failed.number, reason });
    this.reporter.checkpoints.startFrom([]);
    this.program = this.baseline = undefined;
    // The next try would start unfrozen, although the owner is at the PC.
    if (this.activity.name === "Suspended") this.suspend(true);
    await this.workspace.remove();
    return { ...launch, order: { ...launch.order, snapshots: { ...snapshots, restore } } };
  }

  private async prepare({ owner, order, resources }: Launch, resourcesAreFree: Promise<unknown>): Promise<Prepared> {
    const prepared = await this.preparation.run({
      id: this.id,
      user: owner,
      order,
      resources,
      workspace: this.workspace,
      signal: this.evicted.signal,
      resourcesAreFree,
      reportReady: () => this.enter("ready"),
      noteOfSnapshot: (note) => this.reporter.noteOfSnapshot(note),
    });
    await resourcesAreFree;
    return prepared;
  }

  private async run(launch: Launch, allocation: Allocation, prepared: Prepared): Promise<Ran> {
    const { workspace } = this;
    allocation.extraMemoryMiB = prepared.extraMemoryMiB;
    const confinement = await this.services.platform.confine(
      workspace,
      setupFor(launch, this.batch, allocation, prepared),
    );
    try {
      const baseline = await recordBaseline(workspace.work, prepared.inputs, prepared);
      await prepared.resumes?.placeFiles(baseline);
      this.baseline = baseline;
      for (const wait of prepared.beforeStart) await wait();
      this.evicted.signal.throwIfAborted();
      this.enter("running");
      const meter = new Meter(workspace, allocation, inputBytesOf(baseline));
      const runSeconds = (): number => this.program?.runSeconds ?? 0;
      const method = prepared.checkpoints ?? noCheckpoints;
      const checkpointer = method({
        workspace,
        baseline,
        store: this.reporter.checkpoints,
        runSeconds,
        heldBytes: () => meter.peakMemoryBytes + meter.diskBytes,
        freeze: (isFrozen) => this.program?.freeze("snapshot", isFrozen),
        evict: (reason) => this.evict(reason, 0),
        discarded: this.discarded.signal,
      });
      const command = commandFor(launch.order, prepared);
      const sideEffects = new SideEffectWatch(confinement, launch.order.withoutNetwork === true, (mayHaveAny) =>
        this.services.link.send({ type: "side-effects", id: this.id, mayHaveAny }),
      );
      const { clock, platform } = this.services;
      const { limits } = launch.order;
      const program = new ProgramRun(limits, meter, checkpointer, sideEffects, clock, platform.wasEndedByShutdown);
      this.program = program;
      this.running = { order: launch.order, prepared, workspace, program };
      const beside = new SidePrograms(launch.order, prepared, workspace, confinement);
      const outcome = await beside.around(program, () =>
        program.run((restores) => startProgram(confinement, workspace, { ...command, restores })),
      );
      const notices = [...prepared.notices, ...beside.notices];
      return { outcome, runSeconds: runSeconds(), meter, baseline, prepared, notices };
    } finally {
      this.running = undefined;
      await confinement.close();
    }
  }

  private async collect({ order }: Launch, ran: Ran): Promise<AttemptEnd> {
    const { outcome, runSeconds } = ran;
    const { workspace } = this;
    if ("kind" in outcome)
      return outcome.kind === "fault" || outcome.kind === "dropped" ? outcome : { ...outcome, runSeconds };
    if (isFull(workspace.folder)) return { kind: "fault", reason: FULL_DISK };
    this.phase = "uploading";
    return resultOf(outcome, ran, { order, workspace, platform: this.services.platform }, this.discarded.signal);
  }

  private async finish(outcome: AttemptEnd): Promise<void> {
    if (this.discarded.signal.aborted) return;
    // To be stopped before the start makes the step that was under way fail, which is not the cause.
    const end = this.program ? outcome : (this.earlyEnd ?? outcome);
    // An owner who has come back does not share the disk and the network with the job's files.
    if (end.kind === "evicted") this.baseline = undefined;
    await this.settleFolder(end).catch((error: unknown) => log(`${this.id}: ${messageOf(error)}`));
    this.noteEnd(end);
    this.reporter.send();
  }

  /** A result is saved. With the disk in its reserve, the job's files do not wait for the portal, but its evidence is read first. */
  private async settleFolder(end: AttemptEnd): Promise<void> {
    if (end.kind === "exited") return this.workspace.saveResult(end);
    if (spareBytesIn(this.workspace.folder) >= 0) return;
    await this.gatherEvidence();
    await this.workspace.removeJobFiles();
  }

  private sendAgain(): void {
    this.program?.sideEffects.reportAgain();
    this.reporter.sendAgain();
  }

  private enter(phase: "ready" | "running" | "suspended" | "frozen"): void {
    this.phase = phase;
    this.services.link.send({ type: "progress", id: this.id, phase });
  }

  private async sendOutputSoFar({ request, stream, from: offset }: Extract<ToAgent, { type: "read" }>): Promise<void> {
    const { from, bytes } = await this.workspace
      .read(stream, offset)
      .catch(() => ({ from: Math.max(offset, 0), bytes: Buffer.alloc(0) }));
    this.services.link.send({ type: "chunk", request, from, content: bytes.toString("base64") });
  }
}
