// The jobs that a machine has been sent ahead. Those of one line share an allocation, and so run one at a time.

/** A job that runs for longer is not a short one, and those behind it do better elsewhere. */
const LONGEST_TURN_MS = 2_000;
const JOBS_IN_LONG_LINE = 4;

interface Line<Launch> {
  /** When the job whose turn it is began. */
  since: number;
  waiting: Launch[];
}

export class Lines<Launch extends { id: string; line?: string }> {
  private readonly all = new Map<string, Line<Launch>>();

  constructor(
    private readonly start: (launch: Launch) => void,
    private readonly giveBack: (launch: Launch, reason: string) => void,
  ) {}

  get waiting(): Launch[] {
    return [...this.all.values()].flatMap(({ waiting }) => waiting);
  }

  /** On average, since one of them is always running out. */
  get areLong(): boolean {
    let count = 0;
    for (const { waiting } of this.all.values()) count += waiting.length;
    return count > JOBS_IN_LONG_LINE * this.all.size;
  }

  /** Starts it, unless it must wait. For one that has a line, `noteEnd` must follow its start. */
  add(launch: Launch, now: number): void {
    const line = launch.line === undefined ? undefined : this.all.get(launch.line);
    if (line) return void line.waiting.push(launch);
    if (launch.line !== undefined) this.all.set(launch.line, { since: now, waiting: [] });
    this.start(launch);
  }

  /** Whatever has kept one job from running to its end would meet the next too. */
  noteEnd(name: string, hasExited: boolean, now: number): void {
    if (!hasExited) this.giveBackLine(name, "The job before it did not run to its end");
    const line = this.all.get(name);
    const next = line?.waiting.shift();
    if (!line || !next) return void this.all.delete(name);
    line.since = now;
    this.start(next);
  }

  /** Takes it out of its line, if it is still waiting. */
  remove(id: string): Launch | undefined {
    for (const { waiting } of this.all.values()) {
      const position = waiting.findIndex((launch) => launch.id === id);
      if (position >= 0) return waiting.splice(position, 1)[0];
    }
    return undefined;
  }

  giveBackAll(reason: string): void {
    for (const name of this.all.keys()) this.giveBackLine(name, reason);
  }

  tick(now: number): void {
    for (const [name, { since }] of this.all)
      if (now - since > LONGEST_TURN_MS) this.giveBackLine(name, "The job before it took longer than expected");
  }

  private giveBackLine(name: string, reason: string): void {
    for (const launch of this.all.get(name)?.waiting.splice(0) ?? []) this.giveBack(launch, reason);
  }
}

export const RECALLED = "It had been sent ahead, and was taken back before it started";
