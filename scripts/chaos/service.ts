import { type ChildProcess, spawn, type SpawnOptions } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";

const RESTART_MS = 300;

/** A process that is started again whenever it ends, as a service manager would do. */
export class Service {
  /** The last line that it printed, for each time that it ended by itself. */
  readonly finalReport: string[] = [];
  /** The end of what its latest process has printed. */
  printed = "";
  private child: ChildProcess | undefined;
  private isWanted = false;
  private isReady = false;
  private restart: NodeJS.Timeout | undefined;

  constructor(
    readonly name: string,
    private readonly command: string[],
    private readonly ready: RegExp,
    private readonly options: SpawnOptions,
  ) {}

  start(): void {
    if (this.child) return; // Two faults may have stopped it, and each starts it again.
    const [program = "", ...args] = this.command;
    const child = (this.child = spawn(program, args, { ...this.options, stdio: ["ignore", "pipe", "pipe"] }));
    this.isWanted = true;
    this.printed = "";
    const listen = (text: string): void => {
      this.printed = (this.printed + text).slice(-20_000);
      this.isReady ||= this.ready.test(this.printed);
    };
    for (const stream of [child.stdout, child.stderr]) stream.setEncoding("utf8").on("data", listen);
    child.on("close", (code, signal) => {
      this.child = undefined;
      this.isReady = false;
      if (!this.isWanted) return;
      this.finalReport.push(
        this.printed.trim().split("\n").at(-1) || `It ended with ${signal ?? code}, without a word`,
      );
      this.restart = setTimeout(() => this.start(), RESTART_MS);
    });
  }

  async untilReady(): Promise<void> {
    for (const end = performance.now() + 120_000; !this.isReady; await sleep(25))
      if (performance.now() > end)
        throw new Error(`${this.name} does not start: ${this.finalReport.at(-1) ?? this.printed}`);
  }

  /** It stays down until the next `start`. */
  async stop(signal: NodeJS.Signals, { withChildren = false } = {}): Promise<void> {
    const { child } = this;
    this.isWanted = false;
    clearTimeout(this.restart);
    if (!child?.pid) return;
    const children = withChildren && child.kill("SIGSTOP") ? childrenOf(child.pid) : [];
    for (const pid of children) process.kill(pid, signal);
    child.kill(signal);
    await once(child, "close");
  }
}

/** While their parent is stopped it reaps none, so their ids stay theirs. */
const childrenOf = (pid: number): number[] =>
  readFileSync(`/proc/${pid}/task/${pid}/children`, "utf8").split(" ").filter(Boolean).map(Number);
