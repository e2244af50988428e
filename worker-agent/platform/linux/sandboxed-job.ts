import type { Exit } from "@/lib/model";
import type { Pipes } from "../named-pipes";
import type { Command, Guest, JobProcess, TerminalSize } from "../platform";
import { LOWEST_PRIORITY, signalQuietly } from "../posix";
import { failingAtProcessLimit } from "../process-limit";
import type { ResourceLimits } from "../setup";
import type { DumpedProcesses } from "../snapshots";
import { controlsFor, whileStopped } from "./controls";
import { dump, type DumpRequest } from "./criu/commands";
import { Guests } from "./guests";
import type { NetworkLease } from "./network";
import { hasMoreTasksThan, rlimitFor } from "./process-count";
import { familyOf, hasInnerPid } from "./processes";
import type { SandboxRun } from "./sandbox-run";

export interface SandboxedJob {
  network: NetworkLease;
  forDumps(): Omit<DumpRequest, "enteringNetwork" | "pids">;
  limits: ResourceLimits;
  mostProcesses: number;
  hasOwnUid: boolean;
  forGuests: {
    pipes: Pipes;
    /** The start of a command that runs in the sandbox whose first process this is. */
    joining(firstPid: number): string[];
    programLine(command: Omit<Command, "stdio">): string[];
  };
}

export function startSandboxed(sandbox: SandboxRun, given: SandboxedJob): JobProcess {
  const { network, limits, mostProcesses, hasOwnUid, forGuests } = given;
  const { cgroup } = sandbox;
  const rlimit = cgroup?.hasPids ? undefined : rlimitFor(mostProcesses, hasOwnUid);
  const guests = new Guests(forGuests.pipes, rlimit, () => hasEnded() || cgroup?.wasOutOfMemory() === true);
  let wasKilled = false;
  let wasOutOfMemory = false;
  let wasRefusedProcess = false;
  let hadGuest = false;
  let isOver = false;
  const hasEnded = (): boolean => isOver || wasKilled || sandbox.hasExited();
  /** A program that enters the sandbox from outside descends from the outer process, but not from the first. */
  const ownFamily = (): number[] => (sandbox.outerPid ? familyOf(sandbox.outerPid) : []);
  const allPids = (): number[] => cgroup?.pids() ?? [...ownFamily(), ...guests.pids()];
  // Once it is over, the cgroup may be another job's.
  const pids = (): number[] => (isOver ? [] : allPids().filter((pid) => !sandbox.lastingPids().includes(pid)));
  const pidOnMachine = (innerPid: number): number | undefined =>
    ownFamily().find((each) => hasInnerPid(each, innerPid));

  async function untilGone(): Promise<Exit> {
    try {
      cgroup?.limit(limits);
      cgroup?.limitProcesses(mostProcesses);
      return await sandbox.run(rlimit, () => wasKilled);
    } finally {
      isOver = true;
      wasOutOfMemory = cgroup?.wasOutOfMemory() ?? false;
      wasRefusedProcess = cgroup?.wasRefusedProcess() ?? false;
      if (hadGuest) await guests.end();
      await sandbox.finish(wasKilled || wasOutOfMemory || wasRefusedProcess || hadGuest);
    }
  }

  function kill(): void {
    if (isOver || wasKilled) return;
    wasKilled = true;
    const first = sandbox.hasExited() ? undefined : sandbox.firstPid();
    // At the lowest priority, bubblewrap might be long in passing it on.
    if (first) signalQuietly(first);
    if (!guests.hasAny) return sandbox.kill();
    // They would otherwise run for a moment as they are thawed, and write what a snapshot of them is to write again.
    if (first) for (const pid of familyOf(first)) signalQuietly(pid);
    // To kill the whole cgroup would kill what must reap the guests, which it cannot do while it is frozen either.
    void guests.end();
    controls.freeze(false);
  }

  function signal(name: string): void {
    if (isOver) return;
    const innerPid = sandbox.programPid();
    if (!innerPid) return kill(); // A program that has yet to start has nothing to save.
    const pid = pidOnMachine(innerPid);
    if (pid) signalQuietly(pid, name);
  }

  async function dumpTo(folder: string, aborted: AbortSignal): Promise<DumpedProcesses> {
    const inner = hasEnded() ? undefined : sandbox.programPid();
    const program = inner && pidOnMachine(inner);
    if (!inner || !program) throw new Error("Its program was not running");
    const request = { ...given.forDumps(), enteringNetwork: network.enter };
    return whileStopped(pids, cgroup, () =>
      dump({ ...request, pids: { first: sandbox.firstPid(), program, inner } }, folder, aborted),
    );
  }

  function startGuest(guest: Omit<Command, "stdio">, terminal: TerminalSize | undefined): Guest | undefined {
    // Until the program has started, the sandbox may still show the machine's own folders.
    if (hasEnded() || !sandbox.programPid() || !sandbox.firstPid()) return undefined;
    hadGuest = true;
    const joining = forGuests.joining(sandbox.firstPid());
    const way = [...(cgroup?.create() ?? []), ...LOWEST_PRIORITY, ...network.enter, ...joining];
    return guests.start(way, forGuests.programLine(guest), terminal);
  }

  const controls = controlsFor(pids, cgroup, limits);
  const job: JobProcess = {
    ...controls,
    ended: untilGone(),
    freeze: (isFrozen) => isOver || controls.freeze(isFrozen),
    setLimits: (next) => isOver || controls.setLimits(next),
    signal,
    kill,
    hasBegun: () => !isOver && sandbox.programPid() !== undefined,
    dump: dumpTo,
    startGuest,
    wasOutOfMemory: () => wasOutOfMemory,
  };
  return failingAtProcessLimit(job, mostProcesses, () => {
    if (isOver) return wasRefusedProcess;
    return cgroup?.hasPids ? cgroup.wasRefusedProcess() : hasMoreTasksThan(mostProcesses, pids);
  });
}
