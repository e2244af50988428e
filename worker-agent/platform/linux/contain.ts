import type { Cell, Command, JobProcess, Ration } from "../platform";
import { signalQuietly } from "../posix";
import { Cgroup } from "./cgroups";
import { unnamedBytesOf, usageOf } from "./processes";
import type { Keeper } from "./keeper";
import { keepingTo } from "./affinity";

/** What one way of isolating knows of a program that it has started. */
export interface Started extends Pick<JobProcess, "ended" | "signal" | "kill"> {
  pids(): number[];
  /** Its process group, unless it dies with the agent by itself. */
  group?: number;
}

/** A way of isolating. `prefix` must come first in the command. */
export interface Enclosure {
  start(command: Command, prefix: string[]): Started;
  release?: () => void;
}

/** Adds to any way of isolating what they all need: a cgroup where there can be one, freezing, and measuring. */
export function cellAround(
  enclosure: Enclosure,
  cgroup: Cgroup | undefined,
  resources: Ration,
  keeper: Keeper | undefined,
): Cell {
  const prefix = [...(cgroup?.create(resources) ?? []), ...keepingTo(resources.mostCores)];
  return {
    start(command) {
      const started = enclosure.start(command, prefix);
      const unguard = started.group ? keeper?.guard(started.group, cgroup?.folder) : undefined;
      const pids = (): number[] => cgroup?.pids() ?? started.pids();
      const freeze = (isFrozen: boolean): void => {
        if (!cgroup?.set("cgroup.freeze", Number(isFrozen))) signalAll(pids, isFrozen ? "SIGSTOP" : "SIGCONT");
      };
      return {
        ended: started.ended.finally(() => cgroup?.empty()).finally(unguard),
        signal: (name) => started.signal(name),
        kill: () => started.kill(),
        freeze,
        usage: (exactAboveBytes) => usageOf(pids(), exactAboveBytes),
        unnamedBytes: () => unnamedBytesOf(pids()),
        wasOutOfMemory: () => cgroup?.wasOutOfMemory() ?? false,
      };
    },
    async close() {
      await cgroup?.remove();
      enclosure.release?.();
    },
  };
}

/** Looks again until there are no more, since a process may fork between the look and the signal. */
function signalAll(pids: () => number[], signal: string): void {
  const signalled = new Set<number>();
  for (let fresh = pids(); fresh.length > 0; fresh = pids().filter((pid) => !signalled.has(pid))) {
    for (const pid of fresh) {
      signalled.add(pid);
      signalQuietly(pid, signal);
    }
    if (signal === "SIGCONT") return; // What is born from now on is not stopped.
  }
}
