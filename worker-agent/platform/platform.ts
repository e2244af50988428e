import type { Exit, Isolation, WorkOrder } from "@/lib/model";
import type { Workspace } from "../workspace";

export interface PlatformOptions {
  /** The agent's own folder. Opening the platform locks it. */
  folder: string;
  /** Folders that jobs may read, beside the system's. */
  shared: string[];
  /** Folders that jobs must not see, even inside those. */
  hidden: string[];
}

export interface Job extends Pick<WorkOrder, "executable" | "arguments" | "environment"> {
  workspace: Workspace;
  stdio: [stdin: number | "ignore", stdout: number, stderr: number];
  /** Kills the job. */
  signal: AbortSignal;
}

/** All that differs between operating systems. */
export interface Platform {
  /** HTCondor's name for it. */
  opSys: string;
  isolation: Isolation;
  /** Where the workspaces go. */
  attemptsFolder: string;
  /** One sentence on how jobs are isolated. */
  summary(enrolledBy: string): string;
  /** Returns when every process of the job is gone. */
  run(job: Job): Promise<Exit>;
  /** Ends the processes of an attempt whose agent was killed. */
  endLeftovers(workspace: Workspace): Promise<void>;
}
