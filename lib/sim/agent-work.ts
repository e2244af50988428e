// What the virtual agents do with their attempts, in a run with faults.

import type { AttemptEnd } from "@/lib/model";
import type { RandomChoices } from "./random-choices";
import { exited, type VirtualAgent, type Wire } from "./virtual-agent";
import type { World } from "./world";

/** What a run has beyond the usual. */
export interface Traits {
  snapshots?: boolean;
  freezing?: boolean;
  /** Larger batches, whose jobs are short enough to be sent ahead. */
  shortJobs?: boolean;
  /** Most batches have software, which must be built for each platform first. */
  software?: boolean;
}

export class AgentWork {
  constructor(
    private readonly world: World,
    private readonly choices: RandomChoices,
    private readonly traits: Traits,
  ) {}

  workAtRandom(agent: VirtualAgent): void {
    const id = this.choices.pick([...agent.running.keys()]);
    if (!id) return;
    if (agent.running.get(id) === "staging" && this.choices.chance(0.1))
      return agent.end(id, { kind: "declined", reason: "Simulated" });
    if (this.traits.snapshots && agent.running.get(id) === "running" && this.choices.chance(0.7)) {
      agent.takeSnapshot(id);
      return this.choices.chance(0.5) ? agent.end(id, { kind: "evicted", reason: "Simulated" }) : undefined;
    }
    if (this.traits.freezing && agent.running.get(id) === "running" && this.choices.chance(0.5))
      return agent.freeze(id, true);
    const mishap = {
      kind: this.choices.pick(["evicted", "evicted", "fault", "unrunnable"] as const),
      reason: "Simulated",
    };
    const failureRate = agent.builds.has(id) ? 0.4 : 0.1;
    this.work(agent, id, this.choices.chance(0.2) ? mishap : this.exit(id, this.choices.chance(failureRate) ? 1 : 0));
  }

  flow(): void {
    const { world } = this;
    for (const agent of world.agents) if (!agent.wire) world.connect(agent);
    for (let round = 0; round < 2; round++) {
      for (const agent of world.agents)
        for (const [id, phase] of agent.running) if (phase === "staging") agent.start(id);
      for (const wire of world.wires) while (wire.up.length > 0) world.deliverUp(wire);
      world.commitAll();
      for (const wire of world.wires) while (wire.down.length > 0) world.deliverDown(wire);
    }
  }

  /** A PC with something missing fails each job as fast as it gets them. */
  failEverything(wire: Wire): void {
    const { world } = this;
    const { agent } = wire;
    for (let round = 0; round < 4 && world.wires.includes(wire); round++) {
      while (wire.down.length > 0) world.deliverDown(wire);
      for (const id of [...agent.running.keys()])
        for (let step = 0; step < 2; step++) this.work(agent, id, exited(id, { code: 1 }));
      while (wire.up.length > 0) world.deliverUp(wire);
      world.commitAll();
    }
  }

  work(agent: VirtualAgent, id: string, end: AttemptEnd): void {
    if (agent.running.get(id) === "staging") agent.start(id);
    else if (agent.running.get(id) === "frozen") agent.freeze(id, false);
    else if (agent.running.get(id) === "running") agent.end(id, end);
  }

  /** Lines form only once several jobs of a batch have succeeded. */
  succeedAWhile(): void {
    for (let round = 0; round < 4; round++) {
      this.flow();
      for (const agent of this.world.agents)
        for (const id of [...agent.running.keys()]) this.work(agent, id, this.exit(id, 0));
    }
  }

  private exit(id: string, code: number): AttemptEnd {
    return exited(id, { code }, this.traits.shortJobs ? 0.05 : 1);
  }
}
