import { type ChildProcess, spawn, type SpawnOptions } from "node:child_process";
import { once } from "node:events";
import { mkdir } from "node:fs/promises";
import { constants } from "node:os";
import { dirname, join } from "node:path";
import type { Exit } from "@/lib/model";
import { AGENT_EXIT_CODES } from "@/lib/protocol";
import { Fatal } from "../errors";
import type { Job, Platform } from "./platform";

/** With the agent's own Node, so that a job can count on finding one. */
const PATH = [...new Set([dirname(process.execPath), "/usr/local/bin", "/usr/bin", "/bin"])].join(":");

/**
 * The job's command, with its folders where it will see them. Its environment is applied by `env`, as the very last
 * step, so that nothing in it (LD_PRELOAD, say) acts on the programs that drop privileges before.
 */
export function commandLine({ executable, arguments: args, environment }: Job, work: string, temp: string): string[] {
  const usual = { PATH, HOME: temp, TMPDIR: temp, LANG: "C.UTF-8", _CONDOR_SCRATCH_DIR: work };
  const settings = Object.entries({ ...usual, ...environment }).map(([name, value]) => `${name}=${value}`);
  const program = executable.transferred ? `${work}/${executable.path}` : executable.path;
  return ["/usr/bin/env", "-i", "--", ...settings, "/usr/bin/nice", "-n", "19", "--", program, ...args];
}

/** In a session of its own, so that Ctrl+C at the agent's terminal does not reach the job and pass for its failure. */
export function start([program = "", ...args]: string[], options: SpawnOptions): ChildProcess {
  return spawn(program, args, { ...options, detached: true, env: {} as NodeJS.ProcessEnv });
}

export async function exitOf(child: ChildProcess, signal: AbortSignal): Promise<Exit> {
  const kill = (): void => killGroup(child);
  signal.addEventListener("abort", kill);
  if (signal.aborted) kill();
  try {
    const [code, name] = (await once(child, "exit")) as [number | null, NodeJS.Signals];
    return code === null ? { signal: constants.signals[name] } : { code };
  } finally {
    signal.removeEventListener("abort", kill);
  }
}

export function killGroup({ pid }: ChildProcess): void {
  if (pid !== undefined) killQuietly(-pid);
}

export function killQuietly(pid: number): void {
  try {
    process.kill(pid, "SIGKILL");
  } catch {
    // It has gone by itself.
  }
}

export const folderInUse = (folder: string): Fatal =>
  new Fatal(`Another agent is already using ${folder}.`, AGENT_EXIT_CODES.folderInUse);

export async function attemptsFolderIn(folder: string): Promise<string> {
  await mkdir(join(folder, "attempts"), { recursive: true, mode: 0o700 });
  return join(folder, "attempts");
}

/** Jobs run as the agent's own user. */
export async function withoutIsolation(opSys: string, folder: string, remedy: string): Promise<Platform> {
  return {
    opSys,
    isolation: "none",
    attemptsFolder: await attemptsFolderIn(folder),
    summary: (enrolledBy) => `Jobs cannot be isolated here, so only those of ${enrolledBy} will run. ${remedy}`.trim(),
    async run(job) {
      const { work, temp } = job.workspace;
      const child = start(commandLine(job, work, temp), { cwd: work, stdio: job.stdio });
      return exitOf(child, job.signal).finally(() => killGroup(child));
    },
    endLeftovers: () => Promise.resolve(),
  };
}
