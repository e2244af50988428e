import { join } from "node:path";
import type { Exit } from "@/lib/model";
import type { OutputPipes } from "../output-pipes";
import type { Command } from "../platform";
import type { Setup } from "../setup";
import type { Cgroup } from "./cgroups";
import type { GpuDevices } from "./gpu-devices";
import type { NetworkLease } from "./network";

/** One start of a job's program, in a new sandbox or in one that is kept. */
export interface SandboxRun {
  cgroup: Cgroup | undefined;
  /** The process that the agent has started, from which all the others descend. */
  outerPid: number | undefined;
  /** Those of the processes that serve the next job too, and so are not this one's. */
  lastingPids(): (number | undefined)[];
  /** The first process of the sandbox's PID namespace, whose end ends all the others. It is NaN until there is one. */
  firstPid(): number;
  /** The program's id in that namespace, once it has started. */
  programPid(): number | undefined;
  hasExited(): boolean;
  /** Settles when the job's processes are gone. It throws if the program did not get to run, unless that is for `kill`. */
  run(rlimit: number | undefined, wasKilled: () => boolean): Promise<Exit>;
  /** Ends the sandbox with all that is in it. */
  kill(): void;
  /** Follows every `run`. Nothing of a sandbox that `isSpoilt` serves another job. */
  finish(isSpoilt: boolean): Promise<void>;
}

/** What else goes with such a start. */
export interface Started {
  setup: Setup;
  network: NetworkLease;
  gpus: GpuDevices;
  outputs: OutputPipes;
  stdin: string;
  joining: (firstPid: number) => string[];
  hasOwnUid: boolean;
}

export const stdinOf = ({ stdin }: Command, work: string): string =>
  stdin === undefined ? "/dev/null" : join(work, stdin);
