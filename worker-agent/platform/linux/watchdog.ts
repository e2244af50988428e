import { spawn } from "node:child_process";
import { shellWord } from "@/lib/model";

/** Keeps the latest line that it is given, and runs it when its input ends, which is when the agent does. */
const SCRIPT = 'while read -r line; do last=$line; done; eval "$last"';

const killingAllIn = (cgroupFolder: string): string => `echo 1 > ${shellWord(`${cgroupFolder}/cgroup.kill`)}`;

/** Ends the jobs of an agent that is killed. One shell serves all its jobs, and a sandbox needs none. */
export class Watchdog {
  private readonly shell = spawn("/bin/sh", ["-c", SCRIPT], { stdio: ["pipe", "ignore", "ignore"], detached: true });
  private readonly killCommands = new Set<string>();

  constructor() {
    this.shell.stdin.on("error", () => {});
  }

  /** Until the function that it gives is called. A process group is the fallback, since a job can leave one. */
  guard(group: number, cgroupFolder: string | undefined): () => void {
    return this.add(`${cgroupFolder ? `${killingAllIn(cgroupFolder)} || ` : ""}kill -9 -${group}`);
  }

  /** For the time before the agent has heard the id of a job's process, which may be running already. */
  guardCgroup(folder: string): () => void {
    return this.add(killingAllIn(folder));
  }

  close(): void {
    this.shell.stdin.end();
  }

  private add(killCommand: string): () => void {
    this.killCommands.add(killCommand);
    this.sendCommands();
    return () => this.killCommands.delete(killCommand) && this.sendCommands();
  }

  private sendCommands(): void {
    this.shell.stdin.write(`${[...this.killCommands].join("; ")}\n`);
  }
}
