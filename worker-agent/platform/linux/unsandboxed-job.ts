import type { Exit } from "@/lib/model";
import type { Workspace } from "../../attempt/workspace";
import type { NamedPipes } from "../named-pipes";
import { type OutputPipes, whileOpen, withOutputPipes } from "../output-pipes";
import type { Command, Confinement, Guest, JobProcess, TerminalSize } from "../platform";
import { bareCommandLine, commandLine, exitOf, LOWEST_PRIORITY, signalQuietly, start } from "../posix";
import { failingAtProcessLimit } from "../process-limit";
import type { Setup } from "../setup";
import { keepingTo } from "./affinity";
import type { Cgroup } from "./cgroups";
import { controlsFor } from "./controls";
import { ExitReport, reportingExit } from "./exit-status";
import { Guests } from "./guests";
import { hasMoreTasksThan, rlimitFor } from "./process-count";
import { familyOf } from "./processes";
import type { Watchdog } from "./watchdog";

/** A uid that one attempt has to itself. */
export interface JobAccount {
  /** The start of a command that runs under it. */
  prefix: string[];
  pids(): number[];
  endProcesses(): Promise<void>;
  release(): void;
}

export interface UnsandboxedOptions {
  workspace: Workspace;
  setup: Setup;
  mostProcesses: number;
  path: string[];
  pipes: NamedPipes;
  watchdog: Watchdog;
  /** The start of a command that runs on the job's network. */
  enteringNetwork: string[];
  cgroup: Cgroup | undefined;
  /** Without one, the job runs as the agent's own user. */
  account: JobAccount | undefined;
}

/** Runs a job outside a sandbox: in a cgroup where there can be one, and under a watchdog. */
export function confineWithoutSandbox(options: UnsandboxedOptions): Confinement {
  const { workspace, mostProcesses, pipes, cgroup, account } = options;
  const entering = [...(cgroup?.create() ?? []), ...options.enteringNetwork];
  cgroup?.limitProcesses(mostProcesses);
  const unguard = cgroup && options.watchdog.guardCgroup(cgroup.folder);
  return {
    start: (command) =>
      withOutputPipes(pipes, workspace, command, (outputs) => startProgram(options, entering, command, outputs)),
    mayHaveSideEffects: () => true,
    async close() {
      await cgroup?.remove();
      unguard?.();
      account?.release();
    },
  };
}

function startProgram(
  { workspace: { work, temp }, setup, mostProcesses, path, pipes, watchdog, cgroup, account }: UnsandboxedOptions,
  entering: string[],
  command: Command,
  outputs: OutputPipes,
): JobProcess {
  cgroup?.limit(setup.limits);
  const prefix = (): string[] => [...entering, ...keepingTo(setup.limits.mostCores), ...(account?.prefix ?? [])];
  const rlimit = cgroup?.hasPids ? undefined : rlimitFor(mostProcesses, account !== undefined);
  const line = [...prefix(), ...reportingExit(commandLine(command, path, work, temp), rlimit)];
  const child = whileOpen(outputs, (stdout, stderr) =>
    start(line, { cwd: work, stdio: [command.stdio[0], stdout, "pipe", "ignore", stderr] }),
  );

  const report = new ExitReport();
  let unguard: (() => void) | undefined;
  const reportClosed = new Promise((resolve) => child.stderr?.on("close", resolve));
  child.stderr?.setEncoding("utf8").on("data", (text: string) => {
    const { pid } = report.add(text);
    if (pid) unguard ??= watchdog.guard(pid, cgroup?.folder);
  });
  const family = (): number[] => {
    const root = report.pid ?? child.pid;
    return root ? familyOf(root) : [];
  };
  const guests = new Guests(pipes, rlimit, () => hasExited);
  const pids = (): number[] => cgroup?.pids() ?? account?.pids() ?? [...family(), ...guests.pids()];
  let hasExited = false;
  let isOver = false;

  function kill(): void {
    if (isOver) return;
    for (const pid of report.pid ? [-report.pid] : family()) signalQuietly(pid);
    child.kill("SIGKILL");
  }

  async function untilGone(): Promise<Exit> {
    try {
      const exit = await exitOf(child);
      hasExited = true;
      await guests.end();
      await cgroup?.empty();
      await account?.endProcesses();
      await reportClosed;
      if (report.pid) signalQuietly(-report.pid);
      return report.exitFor(exit);
    } finally {
      isOver = true;
      unguard?.();
    }
  }

  function startGuest(guest: Omit<Command, "stdio">, terminal: TerminalSize | undefined): Guest | undefined {
    if (hasExited || isOver) return undefined;
    const started = guests.start([...LOWEST_PRIORITY, ...prefix()], bareCommandLine(guest, path, work, temp), terminal);
    if (started.pid) void started.exitCode.catch(() => {}).then(watchdog.guard(started.pid, cgroup?.folder));
    return started;
  }

  const job: JobProcess = {
    ...controlsFor(pids, cgroup, setup.limits),
    ended: untilGone(),
    // A program that has yet to start has nothing to save.
    signal: (name) => (report.pid && !isOver ? signalQuietly(report.pid, name) : kill()),
    kill,
    startGuest,
    wasOutOfMemory: () => cgroup?.wasOutOfMemory() ?? false,
  };
  return failingAtProcessLimit(job, mostProcesses, () =>
    cgroup?.hasPids ? cgroup.wasRefusedProcess() : hasMoreTasksThan(mostProcesses, pids),
  );
}
