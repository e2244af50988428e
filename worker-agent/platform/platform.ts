import type { Exit, Isolation, Resources, WorkOrder } from "@/lib/model";
import { Workspace } from "../workspace";

export interface PlatformOptions {
  /** The agent's own folder. Opening the platform locks it. */
  folder: string;
  /** Folders that jobs may read, beside the system's. */
  shared: string[];
  /** Folders that jobs must not see, even inside those. */
  hidden: string[];
}

export interface Command extends Pick<WorkOrder, "executable" | "arguments" | "environment" | "inherited"> {
  stdio: [stdin: number | "ignore", stdout: number, stderr: number];
}

/** A job's program, with all the processes that it starts. */
export interface JobProcess {
  /** Settles when every one of them is gone. */
  ended: Promise<Exit>;
  /** Asks the program to save its state and go. */
  signal(name: string): void;
  kill(): void;
}

/** What keeps one attempt from the machine. Its program may be started in it more than once. */
export interface Cell {
  start(command: Command): JobProcess;
  close(): void;
}

/** All that differs between operating systems. */
export interface Platform {
  /** HTCondor's name for it. */
  opSys: string;
  isolation: Isolation;
  /** Where the workspaces go. */
  attemptsFolder: string;
  /** Where jobs find programs. */
  path: string[];
  /** One sentence on how jobs are isolated. */
  summary(enrolledBy: string): string;
  /** The inputs must be in place. */
  openCell(workspace: Workspace, resources: Resources): Promise<Cell>;
  /** Ends the processes of an attempt whose agent was killed. */
  endLeftovers(workspace: Workspace): Promise<void>;
}
