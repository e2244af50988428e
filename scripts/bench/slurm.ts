import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { findProgram } from "../programs.mjs";
import { initSlurm } from "../slurm";
import { run, type ThrowawayPool } from "../throwaway-pool";

/** Runs one of Slurm's commands, and gives what it prints. */
export type Slurm = (command: string[], cwd?: string) => Promise<string>;

/** A real Slurm with 8 cores, which ends with the pool. Says so, and gives nothing, where there cannot be one. */
export async function slurmBeside(pool: ThrowawayPool): Promise<Slurm | undefined> {
  if (process.getuid?.() !== 0 || !findProgram("slurmctld"))
    return void console.log("Slurm is left out: it needs to be installed, and root.");
  const { env, daemons, whenIdle } = await initSlurm(join(pool.folder, "slurm"));
  const slurm: Slurm = async ([program = "", ...args], cwd) =>
    (await run(program, args, { cwd, env: { ...process.env, ...env } })).stdout;
  for (const { command, ready } of daemons)
    await pool.start(["env", `SLURM_CONF=${env.SLURM_CONF}`, ...command], ready);
  while ((await slurm(whenIdle[0])) !== whenIdle[1]) await sleep(100);
  return slurm;
}
