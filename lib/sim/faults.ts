import {
  checkInvariants,
  onCancel,
  onHold,
  onRelease,
  onSetRoom,
  onSubmit,
  onSubmitWorkflow,
  RECONSIDER_MS,
  type Submission,
} from "@/lib/engine";
import { messageOf, placeholderEntry, type SoftwareRecord, type Target, type Template } from "@/lib/model";
import { AgentWork, type Traits } from "./agent-work";
import { withSnapshots } from "./event-simulator";
import { type FaultReport, summarise, tally } from "./fault-report";
import type { MemoryDatabase } from "./memory-database";
import { checkOutcome } from "./outcome";
import { RandomChoices } from "./random-choices";
import { assertThat } from "./assert-that";
import { FAULTY_ATTRIBUTE, mistakesIn, uncheckedTemplate } from "./mistakes";
import { isRefused } from "./refusals";
import { checkSoftwareOutcome } from "./software-outcome";
import { addAnySoftware, tendSoftware, withPlatform, withSoftware } from "./software-work";
import { exited } from "./virtual-agent";
import { readSteps, type Texts, workflowOf } from "./workflows";
import {
  administer,
  editAtRandom,
  manyPlainJobs,
  randomMachine,
  randomTemplate,
  randomWorkflow,
  reviseAtRandom,
  STARTS,
  USERS,
  withUsualSpeed,
} from "./workload";
import { ROOM, World } from "./world";

/** Drives the real engine through random work and faults, and throws if an invariant breaks after any step. */
export function simulateFaults(seed: number, steps: number, traits: Traits = {}): FaultReport {
  const run = new FaultRun(new RandomChoices(`faults/${seed}`), traits);
  let step = 0;
  try {
    for (; step < steps; step++) run.step();
    run.settle();
    return run.report();
  } catch (error) {
    throw new Error(`Seed ${seed}, step ${step}: ${messageOf(error)}`, { cause: error });
  }
}

class FaultRun {
  private readonly world: World;
  private readonly agentWork: AgentWork;
  private readonly texts: Texts = new Map();
  private readonly submissions: Submission[] = [];
  /** The batch that each key was told it had become. */
  private readonly acknowledged = new Map<string, number>();
  private readonly taken: Record<string, number> = {};
  private readonly refusals: Record<string, number> = {};
  private readonly urn: [name: string, act: () => void][];

  private readonly gangShare: number;

  constructor(
    private readonly choices: RandomChoices,
    private readonly traits: Traits,
  ) {
    this.gangShare = choices.pick([0.1, 0.4, 0.7]);
    const machines = Array.from({ length: choices.between(3, 5) }, (_, number) => randomMachine(`pc${number}`, choices))
      .map((facts, number) => (traits.snapshots ? withSnapshots(facts, number < 3 ? "old" : "new") : facts))
      .map((facts, number) => (traits.software ? withPlatform(facts, number) : facts))
      .map((facts) => (traits.shortJobs ? withUsualSpeed(facts) : facts));
    this.world = new World(machines, USERS[0], choices.random);
    this.agentWork = new AgentWork(this.world, choices, traits);
    this.urn = Object.entries(this.actions()).flatMap(([name, [weight, act]]) =>
      Array.from({ length: weight }, (): [string, () => void] => [name, act]),
    );
  }

  step(): void {
    const [name, act] = this.choices.pick(this.urn) ?? [];
    if (name) tally(this.taken, name);
    act?.();
    checkInvariants(this.world.portal.pool);
  }

  /** With the faults over, everything that can run must. The oracle checks that in each pass. */
  settle(): void {
    const { world } = this;
    for (const wire of world.wires) world.close(wire);
    for (const agent of world.agents) world.connect(agent);
    for (const batchId of [...world.portal.pool.batches.keys(), ...world.portal.pool.workflows.keys()])
      onRelease(world.portal.pool, { target: { batchId }, by: USERS[0] }, world.now);
    for (let round = 0, quiet = 0; quiet < 4; round++) {
      assertThat(round < 2_000, "the pool never comes to rest");
      for (const wire of world.wires) while (wire.up.length > 0) world.deliverUp(wire);
      this.passTime(61_000);
      const hasRead = this.readSteps() || world.portal.builds.step(world.now);
      world.commitAll();
      for (const wire of world.wires) while (wire.down.length > 0) world.deliverDown(wire);
      for (const agent of world.agents)
        for (const id of [...agent.running.keys()]) this.agentWork.work(agent, id, exited(id, { code: 0 }));
      checkInvariants(world.portal.pool);
      quiet = world.portal.pool.attempts.size === 0 && !hasRead ? quiet + 1 : 0;
    }
    checkOutcome(world, this.acknowledged);
    checkSoftwareOutcome(world);
  }

  report(): FaultReport {
    return { ...summarise(this.world.portal.database), steps: this.taken, refusals: this.refusals };
  }

  private actions(): Record<string, [weight: number, act: () => void]> {
    const { world, choices } = this;
    const onWire = (act: (wire: World["wires"][number]) => void) => (): void =>
      world.wires.filter(() => choices.chance(0.5)).forEach(act);
    const withOne =
      <T>(candidates: () => T[], act: (choice: T) => void) =>
      (): void => {
        const choice = choices.pick(candidates());
        if (choice !== undefined) act(choice);
      };
    const budget = (): { placements: number; work: number } => ({
      placements: choices.pick([1, 100]),
      work: choices.pick([2, 1_000]),
    });
    return {
      submit: [6, () => this.submit()],
      steer: [5, () => this.steer(this.anyTarget())],
      submitWorkflow: [
        1,
        () =>
          void onSubmitWorkflow(
            world.portal.pool,
            { owner: choices.pick(USERS), ...workflowOf(randomWorkflow(choices), this.texts) },
            world.now,
          ),
      ],
      readSteps: [10, () => void this.readSteps()],
      revise: [this.traits.software ? 10 : 3, () => this.revise()],
      administer: [2, () => administer(world.portal.pool, choices, world.now)],
      edit: [2, () => this.request("onEdit", () => editAtRandom(world.portal.pool, choices))],
      mistake: [15, () => this.makeMistake()],
      changeRoom: [1, () => this.changeRoom()],
      beginCommit: [30, () => world.portal.beginCommit(budget(), world.now)],
      finishCommit: [30, () => world.finishCommit()],
      reload: [2, () => world.commitAll()],
      deliverUp: [50, onWire((wire) => world.deliverUp(wire))],
      deliverDown: [50, onWire((wire) => world.deliverDown(wire))],
      work: [
        50,
        withOne(
          () => world.agents,
          (agent) => this.agentWork.workAtRandom(agent),
        ),
      ],
      outgrow: [
        6,
        withOne(
          () => world.agents.flatMap((agent) => [...agent.running].map(([id, phase]) => ({ agent, id, phase }))),
          ({ agent, id, phase }) => phase === "running" && agent.outgrow(id, choices.pick(["memory", "disk"] as const)),
        ),
      ],
      useNetwork: [
        2,
        withOne(
          () => world.agents.flatMap((agent) => [...agent.running].map(([id, phase]) => ({ agent, id, phase }))),
          ({ agent, id, phase }) => phase === "running" && agent.useNetwork(id),
        ),
      ],
      duplicate: [
        8,
        withOne(
          () => world.wires.flatMap(({ up, down }) => [up, down]),
          (messages) => messages.push(...messages.slice(0, 1)),
        ),
      ],
      connect: [
        15,
        withOne(
          () => world.agents.filter(({ wire }) => !wire),
          (agent) => world.connect(agent),
        ),
      ],
      supersede: [
        1,
        withOne(
          () => world.agents,
          (agent) => world.connect(agent),
        ),
      ],
      disconnect: [
        2,
        withOne(
          () => world.wires,
          (wire) => world.close(wire),
        ),
      ],
      crashAgent: [
        1,
        withOne(
          () => world.agents,
          (agent) => agent.crash(),
        ),
      ],
      // A gang needs several answers in a row before it runs, which chance alone seldom gives it.
      flow: [3, () => this.agentWork.flow()],
      failEverything: [
        1,
        withOne(
          () => world.wires,
          (wire) => this.agentWork.failEverything(wire),
        ),
      ],
      succeed: [this.traits.shortJobs ? 20 : 0, () => this.agentWork.succeedAWhile()],
      steerLine: [
        this.traits.shortJobs ? 6 : 0,
        withOne(
          () => [...world.portal.pool.sentAhead.values()],
          ({ record: { batchId, index } }) => this.steer({ batchId, index: choices.chance(0.8) ? index : undefined }),
        ),
      ],
      readBuilds: [this.traits.software ? 30 : 0, () => void world.portal.builds.step(world.now)],
      tendSoftware: [
        this.traits.software ? 4 : 0,
        () => this.request("onRemoveSoftware", () => tendSoftware(world.portal.pool, choices, world.now)),
      ],
      emptyCache: [
        this.traits.software ? 2 : 0,
        withOne(
          () => world.agents,
          (agent) => agent.emptyCache(),
        ),
      ],
      crashPortal: [1, () => world.crashPortal(choices.chance(0.5))],
      passTime: [8, () => this.passTime(choices.pick([RECONSIDER_MS, 2 * RECONSIDER_MS, 40_000]))],
    };
  }

  /** The matchmaker may lag the clock while it works through a backlog, which the oracle does not allow for. */
  private passTime(milliseconds: number): void {
    if (this.world.portal.pool.matchmaker.unfinished) this.world.commitAll();
    this.world.pass(milliseconds);
  }

  /** The room's limits on cores and users apply while it has no START of its own. */
  private changeRoom(): void {
    const { world, choices } = this;
    const options = {
      maxCores: choices.pick([null, null, 2]),
      users: choices.chance(0.2) ? USERS.slice(1) : [],
      freezeHours: this.traits.freezing ? choices.pick([0.01, 1, 1]) : 0,
    };
    const start = choices.pick(STARTS);
    onSetRoom(world.portal.pool, { name: ROOM, start, options, usualTimeZone: "UTC" }, world.now);
  }

  private nextTemplate(): Template {
    const { choices } = this;
    if (choices.chance(0.1)) return uncheckedTemplate(FAULTY_ATTRIBUTE);
    const isPlain = this.traits.shortJobs && this.submissions.length % 3 === 0;
    const template = isPlain ? manyPlainJobs(choices) : randomTemplate(choices, choices.chance(this.gangShare));
    return withSoftware(template, this.perhapsSoftware());
  }

  private perhapsSoftware(): SoftwareRecord | undefined {
    const { world, choices } = this;
    const hasSoftware = this.traits.software && choices.chance(0.7);
    return hasSoftware ? addAnySoftware(world.portal.pool, choices, world.now) : undefined;
  }

  private submit(): void {
    const { world, choices } = this;
    const fresh = (): Submission => ({
      owner: choices.pick(USERS),
      template: this.nextTemplate(),
      // An archive among its files makes a batch need a capability.
      files: this.submissions.length % 4 === 3 ? [placeholderEntry("software.tar.gz")] : [],
      key: `key${this.submissions.length}`,
    });
    const submission = (choices.chance(0.3) ? choices.pick(this.submissions) : undefined) ?? fresh();
    const key = submission.key ?? "";
    this.submissions.push(submission);
    const { id } = onSubmit(world.portal.pool, submission, world.now);
    world.portal.afterCommit(() => {
      assertThat((this.acknowledged.get(key) ?? id) === id, `${key} became two batches`);
      this.acknowledged.set(key, id);
    });
  }

  private committed(): MemoryDatabase {
    this.world.commitAll();
    return this.world.portal.database;
  }

  private readSteps(): boolean {
    const { portal, now } = this.world;
    return readSteps(portal.pool, this.texts, () => this.committed(), now);
  }

  private revise(): void {
    const database = this.committed();
    const { portal, now } = this.world;
    const software = this.perhapsSoftware();
    const correct = (template: Template): Template => withSoftware(template, software);
    this.request("onRevise", () => reviseAtRandom(portal.pool, database, this.texts, this.choices, now, correct));
  }

  private request(name: string, command: () => unknown): void {
    if (isRefused(this.world.portal.pool, name, command)) tally(this.refusals, name);
  }

  private makeMistake(): void {
    const mistakes = mistakesIn(this.world, this.choices, this.world.now);
    // Edits have the most ways to be refused, and some take two of them.
    const name = this.choices.chance(0.3) ? "onEdit" : (this.choices.pick(Object.keys(mistakes)) ?? "");
    this.request(name, () => mistakes[name]?.());
  }

  private anyTarget(): Target {
    const { world, choices } = this;
    return {
      batchId: choices.between(1, world.portal.pool.lastBatchId + 1),
      index: choices.chance(0.6) ? choices.between(0, 5) : undefined,
    };
  }

  private steer(target: Target): void {
    const { world, choices } = this;
    choices.pick([onHold, onRelease, onRelease, onCancel])(world.portal.pool, { target, by: USERS[0] }, world.now);
  }
}
