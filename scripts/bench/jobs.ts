import { randomBytes } from "node:crypto";
import { mkdtempSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { run, type ThrowawayPool } from "../throwaway-pool";
import { cpuMs, median, ms, secondsOf } from "./meters";
import { type Slurm, slurmBeside } from "./slurm";

const JOBS = 2_000;
const SLOTS = 8;
const ROUNDS = 3;
/** Slurm would take a minute over them all. */
const SLURM_JOBS = 48;

/** The name of a job's input, given the text that stands for its index. */
type Naming = (index: string) => string;

const INPUTS: Record<string, Naming> = {
  "one input for all": () => "in",
  "an input of its own": (index) => `in.${index}`,
};

type Runner = (folder: string, input: Naming, count: number) => Promise<unknown>;

/** Jobs that only copy 1 KB, from the command that submits them until their outputs are on the user's disk. */
export async function jobs(pool: ThrowawayPool): Promise<void> {
  await pool.cli("room", "set", "lab", "--policy", "dedicated");
  const agentPid = await pool.agent("lab", "pc", "--cpus", String(SLOTS));
  for (const [label, input] of Object.entries(INPUTS)) {
    const ours: number[] = [];
    const floors: number[] = [];
    const cpuBefore = [pool.portalPid, agentPid].map(cpuMs);
    for (let round = 0; round < ROUNDS; round++) {
      floors.push(await secondsFor(pool, underXargs, input, JOBS));
      ours.push(await secondsFor(pool, underGleaner(pool), input, JOBS));
    }
    const seconds = median(ours);
    const floor = median(floors);
    console.log(
      `${JOBS} jobs, ${label}: ${seconds.toFixed(2)} s (of ${ours.map((each) => each.toFixed(2)).join(", ")}), ` +
        `${Math.round(JOBS / seconds)} a second. xargs: ${floor.toFixed(2)} s. Ratio ${(seconds / floor).toFixed(1)}.`,
    );
    const [portal, agent] = [pool.portalPid, agentPid].map((pid, at) =>
      ms((cpuMs(pid) - (cpuBefore[at] ?? 0)) / ROUNDS / JOBS),
    );
    console.log(`  CPU for a job: ${portal} in the portal, and ${agent} in the agent.`);
  }
  const slurm = await slurmBeside(pool);
  const seconds = slurm && (await secondsFor(pool, underSlurm(slurm), () => "in", SLURM_JOBS));
  if (seconds)
    console.log(`Slurm, ${SLURM_JOBS} jobs, moving no files: ${(SLURM_JOBS / seconds).toFixed(1)} a second.`);
}

/** In a new folder with new inputs, so that no cache has them. Every output is checked afterwards. */
async function secondsFor(pool: ThrowawayPool, runner: Runner, input: Naming, count: number): Promise<number> {
  const folder = mkdtempSync(join(pool.folder, "jobs-"));
  const indices = Array.from({ length: count }, (_, index) => String(index));
  writeFileSync(join(folder, "copy.sh"), '#!/bin/sh\ncat "$1" > "$2"\n', { mode: 0o755 });
  for (const name of new Set(indices.map(input))) writeFileSync(join(folder, name), randomBytes(1024));
  const seconds = await secondsOf(() => runner(folder, input, count));
  for (const index of indices)
    if (!readFileSync(join(folder, `out.${index}`)).equals(readFileSync(join(folder, input(index)))))
      throw new Error(`The output of job ${index} is not its input.`);
  return seconds;
}

const underXargs: Runner = (cwd, input, count) =>
  run("sh", ["-c", `seq 0 ${count - 1} | xargs -P${SLOTS} -I{} ./copy.sh ${input("{}")} out.{}`], {
    cwd,
    env: { PATH: "/usr/bin:/bin" } as unknown as NodeJS.ProcessEnv,
  });

const underGleaner =
  (pool: ThrowawayPool): Runner =>
  (folder, input, count) => {
    const name = input("$(Process)");
    const lines = [
      `executable = ${folder}/copy.sh`,
      `initialdir = ${folder}`,
      `arguments = ${name} out.$(Process)`,
      `transfer_input_files = ${name}`,
      `queue ${count}`,
    ];
    writeFileSync(join(folder, "job.sub"), lines.join("\n"));
    return pool.cli("submit", "--wait", join(folder, "job.sub"));
  };

/** `sbatch --wait` looks ever more rarely, which would be held against Slurm. */
const underSlurm =
  (slurm: Slurm): Runner =>
  async (folder, input, count) => {
    const script = `exec ./copy.sh ${input("$SLURM_ARRAY_TASK_ID")} out.$SLURM_ARRAY_TASK_ID`;
    await slurm(["sbatch", `--array=0-${count - 1}`, "--mem=100", "--output=/dev/null", "--wrap", script], folder);
    while ((await slurm(["squeue", "--noheader"])) !== "") await sleep(100);
  };
