import { type Checkpointing, countOf, type Exit, type Limit, type WorkOrder } from "@/lib/model";
import { Unrunnable } from "./errors";
import type { JobProcess } from "./platform/platform";

export type Interruption = { kind: "evicted"; reason: string } | { kind: "exceeded"; limit: Limit; reason: string };

/** A job's program from its first start to its last exit, through the restarts that follow its checkpoints. */
export class Execution {
  private process: JobProcess | undefined;
  private interruption: Interruption | undefined;
  private wasKilled = false;
  private readonly startedAt = performance.now();
  private restartedAt = this.startedAt;
  private killAt = Infinity;

  constructor(
    private readonly order: WorkOrder,
    private readonly start: () => JobProcess,
    private readonly saveCheckpoint: (how: Checkpointing, runSeconds: number) => Promise<string | undefined>,
  ) {}

  get runSeconds(): number {
    return Math.round(performance.now() - this.startedAt) / 1000;
  }

  async run(): Promise<Exit | Interruption> {
    const { checkpoints } = this.order;
    while (!this.interruption) {
      this.restartedAt = performance.now();
      this.process = this.start();
      const exit = await this.process.ended.finally(() => (this.process = undefined));
      const hasSaved = "code" in exit && exit.code === checkpoints?.exitCode;
      if (!hasSaved && !this.interruption) return exit;
      // A job that has a code for "saved" and ends any other way may be halfway through saving.
      const isWhole = hasSaved || (checkpoints?.onEviction && checkpoints.exitCode === undefined && !this.wasKilled);
      const fault = checkpoints && isWhole ? await this.saveCheckpoint(checkpoints, this.runSeconds) : undefined;
      if (fault && !this.interruption) throw new Unrunnable(`Exited with its checkpoint code. ${fault}`);
    }
    return this.interruption;
  }

  /** A job that can save its state gets up to `mostGraceSeconds` for that. A later call can only shorten it. */
  interrupt(interruption: Interruption, mostGraceSeconds: number): void {
    const { checkpoints } = this.order;
    const graceSeconds = Math.min(checkpoints?.graceSeconds ?? 0, mostGraceSeconds);
    if (checkpoints && graceSeconds > 0 && !this.interruption) this.process?.signal(checkpoints.signal);
    this.interruption ??= interruption;
    this.killAt = Math.min(this.killAt, performance.now() + graceSeconds * 1000);
    this.tick();
  }

  /** Enforces whatever depends on the time. */
  tick(): void {
    const now = performance.now();
    if (now >= this.killAt && this.process) {
      this.wasKilled = true;
      this.process.kill();
    }
    if (this.interruption) return;
    const { jobSeconds = Infinity, executeSeconds = Infinity } = this.order.limits;
    if (now - this.startedAt > jobSeconds * 1000) this.overrun("job-duration", jobSeconds);
    else if (now - this.restartedAt > executeSeconds * 1000) this.overrun("execute-duration", executeSeconds);
  }

  private overrun(limit: Limit, seconds: number): void {
    this.interrupt(
      { kind: "exceeded", limit, reason: `Ran for longer than its limit of ${countOf(seconds, "second")}` },
      Infinity,
    );
  }
}
