// Forking Node, moving into a cgroup and lowering three priorities cost several times what a short job does. A launcher
// is a shell that has done all that once, and starts one sandbox after another. No job can see or reach it.

import { type ChildProcess, spawnSync } from "node:child_process";
import type { Socket } from "node:net";
import { constants } from "node:os";
import { type Exit, shellWord } from "@/lib/model";
import { killGroup, LOWEST_PRIORITY, start } from "../posix";
import type { Cgroup, Cgroups } from "./cgroups";
import type { Namespace } from "./network/namespace";

/** Once jobs have neither started nor ended for this long, just one launcher is kept waiting. */
const LINGER_MS = 1_000;
export const TIED_TO_AGENT = ["/usr/bin/setpriv", "--pdeathsig=KILL"];

export interface Streams {
  stdin: string;
  stdout: string;
  /** The command gets this as descriptor 4, and `report` as its own standard error. */
  stderr: string;
  report: string;
}

export class Launcher {
  /** What the command that it runs, or ran last, has written to its descriptor 3. */
  report = "";
  hasEnded = false;
  waitingSince = 0;
  private readonly shell: ChildProcess;
  private readonly closed: Promise<Exit>;
  private onEnd: ((exit: Exit | Promise<Exit>) => void) | undefined;

  /** A shell that would outlive the agent gives way to its first command, which then has the agent as its parent. */
  constructor(
    readonly cgroup: Cgroup | undefined,
    private readonly isReusable: boolean,
    /** The network namespace that it is in, unless that is the agent's. */
    readonly namespace?: Namespace,
  ) {
    const entering = [...(cgroup?.create() ?? []), ...(namespace?.enter ?? [])];
    const line = [...entering, ...(isReusable ? TIED_TO_AGENT : []), ...LOWEST_PRIORITY, "/bin/sh"];
    const shell = (this.shell = start(line, { cwd: "/", stdio: ["pipe", "pipe", "ignore"] }));
    shell.stdin?.on("error", () => {});
    (shell.stdout as Socket | null)?.setEncoding("latin1").on("data", (text: string) => this.onOutput(text));
    this.closed = new Promise((resolve, reject) => {
      shell.on("error", reject);
      shell.on("close", (code, name) => resolve(name ? { signal: constants.signals[name] } : { code: code ?? 1 }));
    });
    const noteEnd = (): void => {
      this.hasEnded = true;
      this.onEnd?.(this.closed);
    };
    this.closed.then(noteEnd, noteEnd);
  }

  get pid(): number | undefined {
    return this.shell.pid;
  }

  /** No word may hold a NUL. */
  run(command: string[], { stdin, stdout, stderr, report }: Streams): Promise<Exit> {
    const words = command.map(shellWord).join(" ");
    const streams = `3>&1 2>${shellWord(report)} <${shellWord(stdin)} >${shellWord(stdout)} 4>${shellWord(stderr)}`;
    this.report = "";
    this.shell.stdin?.write(`${this.isReusable ? "" : "exec "}${words} ${streams}; echo "ended $?"\n`);
    return new Promise((resolve) => (this.onEnd = resolve));
  }

  /** With its command. */
  kill(): void {
    this.hasEnded = true;
    this.cgroup?.set("cgroup.kill", 1);
    if (this.shell.exitCode === null && this.shell.signalCode === null) killGroup(this.shell);
  }

  async close(): Promise<void> {
    this.kill();
    await this.closed.catch(() => {});
    await this.cgroup?.remove();
  }

  private onOutput(text: string): void {
    const code = /ended (\d+)\n$/.exec((this.report += text))?.[1];
    if (code === undefined) return;
    this.onEnd?.({ code: Number(code) });
    this.onEnd = undefined;
  }
}

/** As many launchers as there are jobs, and one more. */
export class Launchers {
  /** Nobody waits for a sandbox's first process, so the time of a job that has ended shows only in its cgroup. */
  endedCpuSeconds = 0;
  private waiting: Launcher[] = [];
  private lastEndedAt = -Infinity;
  private readonly isReusable = spawnSync(TIED_TO_AGENT[0] ?? "", [...TIED_TO_AGENT.slice(1), "true"]).status === 0;
  private readonly idleTimer = setTimeout(() => this.keep(1), LINGER_MS).unref();

  constructor(private readonly cgroups: Cgroups | undefined) {}

  /** While jobs come quickly, a network namespace that serves one after another gets a launcher inside it. */
  take(reused: Namespace | undefined): Launcher {
    this.idleTimer.refresh();
    const recently = performance.now() - LINGER_MS;
    this.closeWaiting(({ namespace, waitingSince }) => namespace !== undefined && waitingSince < recently);
    const namespace = this.lastEndedAt > recently ? reused : undefined;
    const at = this.waiting.findLastIndex((launcher) => !launcher.hasEnded && launcher.namespace === namespace);
    return (at < 0 ? undefined : this.waiting.splice(at, 1)[0]) ?? this.make(namespace);
  }

  /** Settles once nothing but the shell can be left in its cgroup. */
  async giveBack(launcher: Launcher): Promise<void> {
    this.endedCpuSeconds += launcher.cgroup?.takeCpuSeconds() ?? 0;
    if (launcher.hasEnded || launcher.cgroup?.reset() === false) return launcher.close();
    this.idleTimer.refresh();
    this.lastEndedAt = performance.now();
    launcher.waitingSince = this.lastEndedAt;
    this.waiting.push(launcher);
  }

  close(): void {
    clearTimeout(this.idleTimer);
    this.keep(0);
  }

  private keep(count: number): void {
    const kept = this.waiting.filter(({ hasEnded, namespace }) => !hasEnded && !namespace).slice(0, count);
    this.closeWaiting((launcher) => !kept.includes(launcher));
    try {
      while (this.waiting.length < count) this.waiting.push(this.make());
    } catch {
      // The next job meets the same trouble, and reports it.
    }
  }

  private closeWaiting(isUnwanted: (launcher: Launcher) => boolean): void {
    for (const launcher of this.waiting.filter(isUnwanted)) void launcher.close();
    this.waiting = this.waiting.filter((launcher) => !isUnwanted(launcher));
  }

  private make(namespace?: Namespace): Launcher {
    return new Launcher(this.cgroups?.lasting(), this.isReusable, namespace);
  }
}
