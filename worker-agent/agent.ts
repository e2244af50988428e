import { EventEmitter } from "node:events";
import { join } from "node:path";
import {
  type AgentFaults,
  type AgentUpdate,
  type MachineFacts,
  messageOf,
  NO_FAULTS,
  policyOptions,
} from "@/lib/model";
import { AGENT_PROTOCOL, type FromAgent, type ToAgent } from "@/lib/protocol";
import { capabilitiesOf } from "./attempt/capabilities";
import type { Gpu } from "./ad/gpus";
import { DiskGuard } from "./attempt/disk-guard";
import { Supervisor } from "./attempt/supervisor";
import { AwakeClock, LONGEST_TICK_MS, msSinceBoot } from "./awake-clock";
import { Cache } from "./cache/cache";
import { CacheReports } from "./cache/reports";
import type { RunOptions } from "./commands/options";
import { noteShortJob } from "./compiler";
import { enrol } from "./portal/enrol";
import type { Identity } from "./portal/identity";
import { Link } from "./portal/link";
import { log, logEvent } from "./log";
import { SavedMembership } from "./portal/membership";
import type { ControlRequest } from "./owner/control";
import { Pause } from "./owner/pause";
import { type Status, statusText } from "./owner/status";
import { Trays } from "./owner/tray";
import { OwnerWatch } from "./owner/watch";
import { withoutIsolation } from "./platform";
import type { Platform, SleepFeatures } from "./platform/platform";
import { PortalHttp } from "./portal/http";
import { KeepAwake } from "./power/keep-awake";
import { obstacleToSleep, sleepAttributes, sleepBy } from "./power/sleep";
import { type SleepControls, Sleeper } from "./power/sleeper";
import { ownAdapter, ownAddresses, sendMagicPacket } from "./power/wake-on-lan";
import { JobFiles } from "./prepare/job-files";
import type { Step } from "./prepare/step";
import { createSteps } from "./prepare/steps";
import { Transfers } from "./portal/transfers";
import { AgentSelftest } from "./selftest/agent-selftest";
import type { Progress } from "./selftest/requests";
import { lookIn } from "./shell/look";
import { Shells } from "./shell/shells";
import { OWN_BUNDLE } from "./update/successor";
import { Updater } from "./update/updater";

/** How often the sensors are read: quickly while there is a job to get out of the owner's way. */
const TICK_MS = { working: 50, idle: 245 };

/** systemd waits 90 s for a service to stop. */
const LONGEST_SAVE_MS = 60_000;

export interface AgentParts {
  options: RunOptions;
  folder: string;
  platform: Platform;
  portal: PortalHttp;
  identity: Identity;
  facts: Omit<MachineFacts, "name">;
  gpus: Gpu[];
  libraries: string[];
  membership: SavedMembership;
}

/** Joins the agent's parts: one tick drives them all, and each message goes to those that it concerns. */
export class Agent extends EventEmitter<{ update: [update: AgentUpdate]; expired: [] }> {
  readonly link: Link;
  readonly attempts: Supervisor;
  private readonly steps: Step[];
  readonly updater: Updater;
  readonly trays = new Trays(() => this.status());
  readonly selftest: AgentSelftest;
  private readonly clock = new AwakeClock();
  private readonly pause: Pause;
  private readonly watch: OwnerWatch;
  private readonly keepAwake: KeepAwake;
  private readonly sleeper: Sleeper;
  private readonly cacheReports: CacheReports;
  private readonly shells: Shells;
  private timer: NodeJS.Timeout | undefined;
  private tickedAt = Infinity;
  private reportedFaults = NO_FAULTS;
  private readonly files: JobFiles;
  /** As the portal was last told. */
  private sleepFeatures: SleepFeatures | undefined;

  constructor(private readonly parts: AgentParts) {
    super();
    const { options, folder, platform, portal, facts, gpus, libraries, membership } = parts;
    const { clock } = this;
    const link = (this.link = new Link(
      portal,
      (localAddress) => this.hello(localAddress),
      (isHeldByAnother) => this.enrol(isHeldByAnother),
    ));
    const cache = new Cache(join(folder, "cache"), options.cacheSize);
    this.pause = new Pause(join(folder, "paused"));
    this.selftest = new AgentSelftest(platform, folder, () => this.noteSelftest());
    this.watch = new OwnerWatch(this.selftest.sensors, clock, () => this.pause.holdsAt(Date.now()));
    const transfers = new Transfers(portal, link);
    this.files = new JobFiles(cache, transfers);
    this.steps = createSteps({ platform, link, gpus, libraries, files: this.files });
    this.cacheReports = new CacheReports(cache.entries, transfers);
    const diskGuard = new DiskGuard(platform.attemptsFolder, () => cache.giveWay());
    this.attempts = new Supervisor(
      facts,
      { platform, link, transfers, clock, steps: this.steps },
      this.watch,
      diskGuard,
    );
    link.hasWorkInHand = () => this.attempts.hasWorkInHand;
    this.shells = new Shells(link, this.attempts);
    this.keepAwake = new KeepAwake(platform.power, clock);
    this.sleeper = new Sleeper({
      link,
      clock,
      wantedSleep: () => this.wantedSleep(),
      sleep: (...how) => this.keepAwake.release().then(() => sleepBy(platform.power, options.sleepCommand)(...how)),
    });
    this.readSleepFeatures();
    this.updater = new Updater(folder, portal, options.updates);
    if (membership.current) this.attempts.adopt(membership.current);
    link.on("message", (message) => this.receive(message));
  }

  start(): void {
    this.tick();
    this.link.dial();
  }

  async stop(): Promise<void> {
    clearTimeout(this.timer);
    this.timer = undefined;
    this.trays.close();
    if (this.link.online) await this.attempts.saveSnapshots(LONGEST_SAVE_MS);
    await Promise.all([this.attempts.close(), this.selftest.stop()]);
    await this.link.leave();
    await this.keepAwake.release();
  }

  /** One of the owner's commands. Gives the text to show. */
  handleOwnerCommand({ pause, selftest }: ControlRequest): string {
    if (selftest !== undefined) return JSON.stringify(this.selftestProgress(selftest));
    if (pause !== undefined) this.pause.set(pause === "until resumed" ? Infinity : Date.now() + pause);
    if (this.timer) this.tick();
    return statusText(this.status());
  }

  private status(): Status {
    return {
      membership: this.parts.membership.current,
      portal: this.parts.portal.url,
      isOnline: this.link.online,
      phases: this.attempts.list().map(({ phase }) => phase),
      senses: this.watch.sensed.senses,
      pausedUntil: this.pause.until,
    };
  }

  private selftestProgress(token: string): Progress {
    const { sleepCommand } = this.parts.options;
    return { ...this.selftest.progressOf(token), hasJobs: !this.attempts.isIdle, sleepCommand };
  }

  /** The portal takes a machine's isolation from its hello, and the welcome that follows applies it here. */
  private noteSelftest(): void {
    const { facts } = this.parts;
    const { isolation } = this.selftest;
    const hasChanged = facts.isolation !== isolation;
    facts.isolation = isolation;
    if (hasChanged && this.timer) this.link.dial();
    else if (this.link.online) this.reportSelftest();
  }

  private reportSelftest(): void {
    const { outcome } = this.selftest;
    if (outcome) this.link.send({ type: "selftest", outcome });
  }

  private isolationSummary(enrolledBy: string): string {
    const { platform, facts } = this.parts;
    return facts.isolation === platform.isolation ? platform.summary(enrolledBy) : withoutIsolation(enrolledBy);
  }

  private tick(): void {
    const { attempts, sleeper, updater, watch } = this;
    clearTimeout(this.timer);
    const now = msSinceBoot();
    if (now - this.tickedAt > LONGEST_TICK_MS) sleeper.noteWaking();
    this.tickedAt = now;
    watch.sample(attempts.cpuSeconds, attempts.isAtRest);
    if (this.secondsLeft === 0) attempts.evictAll("Its machine's time was up");
    attempts.tick();
    sleeper.tick();
    const isUnattended = sleeper.isUnattended(watch.sensed.senses.keyboardIdleSeconds) && this.roomSleeps();
    this.keepAwake.tick(!attempts.isAtRest || sleeper.isKeptAwakeByPortal || isUnattended);
    if (this.link.online) this.report();
    this.trays.tick(now);
    this.timer = setTimeout(() => this.tick(), attempts.isAtRest ? TICK_MS.idle : TICK_MS.working);
    if (updater.ready && attempts.isIdle && this.link.online) this.emit("update", updater.ready);
    if (this.secondsLeft === 0 && attempts.isIdle) this.emit("expired");
  }

  private get secondsLeft(): number | undefined {
    const { deadline } = this.parts.options;
    return deadline && Math.max(deadline - Date.now(), 0) / 1000;
  }

  private receive(message: ToAgent): void {
    const { membership, platform, portal } = this.parts;
    const adopted = membership.receive(message);
    if (adopted) this.attempts.adopt(adopted);
    switch (message.type) {
      case "welcome":
        this.cacheReports.startAfresh();
        this.shells.hangUp();
        this.reportSelftest();
        this.attempts.receive(message);
        return logEvent(
          "notice",
          `Connected to ${portal.url} as ${message.name}, in room ${message.room.name}. ${this.isolationSummary(message.enrolledBy)} ${platform.network.summary}`,
        );
      case "sleep":
        return void this.sleeper.goToSleep(message.alarmSeconds);
      case "wake":
        return void sendMagicPacket(message.adapter).catch((error: unknown) =>
          log(`A wake-up packet could not be sent: ${messageOf(error)}`),
        );
      case "update":
        return this.updater.offer(message);
      case "shell":
        return this.shells.receive(message);
      case "look": {
        const found = lookIn(this.attempts.find(message.id)?.running, message);
        return this.link.send({ type: "found", request: message.request, found });
      }
      case "launch":
        if (message.line !== undefined) noteShortJob();
        return this.attempts.receive(message);
      case "input":
        return this.files.ahead.add(message);
      case "room":
        return;
      default:
        return this.attempts.receive(message);
    }
  }

  private roomSleeps(): boolean {
    const policy = this.parts.membership.current?.room.policy;
    return policy !== undefined && (policy.hibernate !== undefined || policyOptions(policy).sleep !== "off");
  }

  private wantedSleep(): ReturnType<SleepControls["wantedSleep"]> {
    const depth = this.selftest.isRunning ? undefined : this.attempts.sleepDepth();
    const room = this.parts.membership.current?.room;
    // Without the portal, only an alarm would wake it.
    if (!depth || !room || obstacleToSleep(this.sleepFeatures, depth, !this.link.online)) return undefined;
    return { depth, afterMs: policyOptions(room.policy).sleepMinutes * 60_000 };
  }

  /** An admin's own program for sleep is not bound by them. */
  private readSleepFeatures(): SleepFeatures | undefined {
    const { options, platform } = this.parts;
    return (this.sleepFeatures = options.sleepCommand ? undefined : platform.power.features?.());
  }

  private enrol(isHeldByAnother: boolean): Promise<void> {
    const { portal, identity, options } = this.parts;
    const onRefused = (): void => this.attempts.evictAll("The portal no longer accepts its machine");
    return enrol(portal, identity, { isHeldByAnother, isService: options.service === true, onRefused });
  }

  private hello(localAddress: string | undefined): FromAgent {
    const { offered, unavailable } = capabilitiesOf(this.steps);
    return {
      type: "hello",
      protocol: AGENT_PROTOCOL,
      capabilities: offered,
      unavailable,
      ...this.parts.facts,
      attributes: { ...sleepAttributes(this.readSleepFeatures()), ...this.parts.facts.attributes },
      senses: this.watch.report(),
      adapter: ownAdapter(localAddress),
      pc: this.parts.identity.pc(),
      addresses: ownAddresses(localAddress),
      faults: (this.reportedFaults = this.faults()),
      bundle: OWN_BUNDLE,
      secondsLeft: this.secondsLeft,
      attempts: this.attempts.list(),
    };
  }

  private report(): void {
    const senses = this.watch.changedSenses();
    const faults = this.faults();
    const cached = this.cacheReports.next();
    if (senses) this.link.send({ type: "senses", senses });
    if (cached) this.link.send({ type: "cache", ...cached });
    if (faults.power !== this.reportedFaults.power || faults.update !== this.reportedFaults.update)
      this.link.send({ type: "faults", faults: (this.reportedFaults = faults) });
  }

  private faults(): AgentFaults {
    const brief = (text: string | null): string | null =>
      text &&
      text
        .replace(/[\s\p{Cc}\p{Surrogate}]+/gu, " ")
        .slice(0, 500)
        .replace(/\p{Surrogate}/u, "")
        .trim();
    return { power: brief(this.sleeper.fault ?? this.keepAwake.fault), update: brief(this.updater.fault) };
  }
}
