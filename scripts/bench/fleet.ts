import { fork } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { formatCount, formatSeconds, seededRandom } from "@/lib/model";
import { PING_MS } from "@/lib/protocol";
import { simulatedBatch } from "../demo/simulated-pc";
import type { ThrowawayPool } from "../throwaway-pool";
import type { ApiUse } from "./api-user";
import { cpuMs, millisecondsOf, ms, peakMiB, percentile, residentMiB } from "./meters";
import { startFleet, type WireAgent } from "./wire-agent";

const CORES = 4;
const JOBS_PER_AGENT = 200;
/** Each core then ends a job every 18 seconds, so that 20,000 of them offer a tenth more than 1,000 jobs a second. */
const LEAST_SECONDS = 9;
const MOST_SECONDS = 27;
const SETTLING_MS = 30_000;
/** Long enough for twenty calls to lie beyond the p99. */
const MEASURED_MS = 100_000;

/** So many agents with a deep queue, and then a portal that is killed under them. */
export async function fleetOf(pool: ThrowawayPool, size: number): Promise<void> {
  const random = seededRandom("fleet");
  const fleet = await startFleet(pool, size, CORES, () => LEAST_SECONDS + random() * (MOST_SECONDS - LEAST_SECONDS));
  const accepted = (): number => fleet.reduce((sum, agent) => sum + agent.accepted, 0);
  const user = fork(new URL("api-user.ts", import.meta.url));
  try {
    await untilOnline(fleet);
    await reportIdle(pool);
    const template = simulatedBatch("Deep", size * JOBS_PER_AGENT, { output: "out.$(Process)" });
    const { batch } = await pool.api.call("submitBatch", { template });
    await sleep(SETTLING_MS);

    const start = performance.now();
    const before = accepted();
    const cpu = cpuMs(pool.portalPid);
    user.send({ url: pool.url, token: pool.token, batch, forMs: MEASURED_MS } satisfies ApiUse);
    const [times] = (await once(user, "message")) as [number[]];
    const jobs = accepted() - before;
    const rate = (1000 * jobs) / (performance.now() - start);
    const offered = (2 * size * CORES) / (LEAST_SECONDS + MOST_SECONDS);
    console.log(
      `${formatCount(size)} agents, ${formatCount(size * CORES)} cores and ${formatCount(size * JOBS_PER_AGENT)} jobs: ` +
        `${Math.round(rate)} jobs a second, ${(rate / offered).toFixed(2)} of what the cores could run; ` +
        `${((cpuMs(pool.portalPid) - cpu) / jobs).toFixed(2)} ms of the portal's CPU for each; ${Math.round(peakMiB(pool.portalPid))} MB at its peak`,
    );
    reportCalls(times);

    let startMs = 0;
    const backMs = await millisecondsOf(async () => {
      startMs = await millisecondsOf(() => pool.restart());
      await untilOnline(fleet);
    });
    console.log(
      `Killed, the portal answered again after ${formatSeconds(startMs / 1000)}, and all were reconnected after ${formatSeconds(backMs / 1000)}; ` +
        `${await lostAttempts(pool)} attempts were lost; ${Math.round(peakMiB(pool.portalPid))} MB at its peak`,
    );
  } finally {
    user.kill();
    for (const agent of fleet) agent.stop();
  }
}

async function lostAttempts({ url }: ThrowawayPool): Promise<string> {
  const metrics = await (await fetch(`${url}/metrics`)).text();
  return /^gleaner_attempts_ended_total\{state="lost"\} (\d+)/m.exec(metrics)?.[1] ?? "0";
}

async function untilOnline(fleet: WireAgent[]): Promise<void> {
  while (!fleet.every(({ isOnline }) => isOnline)) await sleep(100);
}

async function reportIdle({ portalPid }: ThrowawayPool): Promise<void> {
  await sleep(PING_MS / 2);
  const before = cpuMs(portalPid);
  await sleep(PING_MS);
  const share = (cpuMs(portalPid) - before) / PING_MS;
  console.log(
    `With all connected and no jobs: ${share.toFixed(2)} of a core, and ${Math.round(residentMiB(portalPid))} MB`,
  );
}

function reportCalls(times: number[]): void {
  const [median, p99, worst] = [50, 99, 100].map((percent) => ms(percentile(times, percent)));
  console.log(`The API, ${times.length} calls: median ${median}, p99 ${p99}, worst ${worst}`);
}

/** Each agent takes an open file of the portal, and one of this process. */
export function largestFleet(wanted: number): number {
  const openFiles = Number(/^Max open files +(\d+)/m.exec(readFileSync("/proc/self/limits", "utf8"))?.[1]);
  return Math.min(wanted, 100 * Math.floor(openFiles / 100) - 500);
}
