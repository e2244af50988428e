// What a running portal does by the clock.

import { onTick } from "@/lib/engine";
import { isRefusal } from "@/lib/model";
import type { Store } from "@/lib/store";
import { keepUpAccounts } from "../auth/upkeep";
import { READING_MS } from "../monitoring/sampler";
import type { Services } from "../services";
import { tidy } from "../storage";
import { refreshFeeds } from "../machines/timetable-feeds";

const HEARTBEAT_MS = 500;
const UPKEEP_MS = 10_000;
const WATCH_MS = 10_000;
const HOUR_MS = 3_600_000;

/** It passes through both threads, so a standby takes over if either hangs. */
export async function startHeartbeat(store: Store, exit: (error: unknown) => never): Promise<() => void> {
  await store.heartbeat();
  const timer = setInterval(() => void store.heartbeat().catch(exit), HEARTBEAT_MS);
  return () => clearInterval(timer);
}

export function startTimers(services: Services): () => void {
  const { loop, store, sampler, uploads, pilotManager, alerts, backups, log } = services;
  const every = (ms: number, work: () => Promise<unknown>): NodeJS.Timeout =>
    setInterval(() => void work().catch((error: unknown) => log.error(error)), ms);
  let hasWritten = true;
  loop.on("committed", () => (hasWritten = true));
  const upkeep = async (): Promise<void> => {
    if (!hasWritten) return;
    hasWritten = false;
    await store.upkeep();
  };
  const timers = [
    setInterval(() => loop.post(onTick), 1_000),
    // A portal that has been replaced would take its successor's pilots for strays.
    every(1_000, () => store.heartbeat().then(() => pilotManager.tick(Date.now()))),
    every(READING_MS, () => sampler.read(Date.now())),
    every(HOUR_MS, () => refreshFeeds(services)),
    every(HOUR_MS, () => keepUpAccounts(services, Date.now())),
    every(UPKEEP_MS, upkeep),
    every(WATCH_MS, () => alerts.look(Date.now()).then(() => alerts.tell(Date.now()))),
    every(WATCH_MS, () => backups.takeIfDue(Date.now())),
    every(HOUR_MS, () => tidyUp(services)),
    every(HOUR_MS, () => {
      hasWritten = true; // Samples are written even while nothing else happens.
      return uploads.dropExpired();
    }),
  ];
  return () => timers.forEach(clearInterval);
}

async function tidyUp(services: Services): Promise<void> {
  try {
    services.log.info(await tidy(services, Date.now()), "Storage was tidied.");
  } catch (error) {
    // A backup that spans the hour is nothing to be alarmed by.
    if (!isRefusal(error)) throw error;
    services.log.info(error.message);
  }
}
