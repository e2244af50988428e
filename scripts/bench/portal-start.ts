import { setTimeout as sleep } from "node:timers/promises";
import { formatSeconds } from "@/lib/model";
import type { ThrowawayPool } from "../throwaway-pool";
import { cpuMs, peakMiB, residentMiB } from "./meters";

/** Long enough for Node to collect the garbage of a process that has gone quiet. */
const REST_SECONDS = 15;

/** The memory of a portal with an empty pool: on the start that makes its database, on a later one, and with Next.js loaded. */
export async function portalStart(pool: ThrowawayPool): Promise<void> {
  await tell("The first start", pool.portalPid);
  await pool.restart("SIGTERM");
  await tell("A later start", pool.portalPid);
  const page = await fetch(`${pool.url}/sign-in`);
  if (!(await page.text()).includes("<html") || !page.ok) throw new Error(`The page gave status ${page.status}.`);
  await tell("Once it has served a page", pool.portalPid);
}

async function tell(when: string, pid: number): Promise<void> {
  const atOnce = residentMiB(pid);
  const cpuSeconds = cpuMs(pid) / 1000;
  await sleep(1000 * REST_SECONDS);
  console.log(
    `${when}: ${Math.round(atOnce)} MB, and ${Math.round(residentMiB(pid))} MB after ${REST_SECONDS} s. ` +
      `So far a peak of ${Math.round(peakMiB(pid))} MB, and ${formatSeconds(cpuSeconds)} of CPU`,
  );
}
