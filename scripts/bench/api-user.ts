// A user of the API beside the fleet. It is a process of its own, so that the pauses of the one that plays the agents are
// not counted as the portal's.

import { setTimeout as sleep } from "node:timers/promises";
import { Client } from "@/lib/client";
import { simulatedBatch } from "../demo/simulated-pc";
import { millisecondsOf } from "./meters";

export interface ApiUse {
  url: string;
  token: string;
  batch: number;
  forMs: number;
}

/** Twenty calls a second, each sent on time whether or not the last has been answered. Gives the milliseconds of each. */
async function useApi({ url, token, batch, forMs }: ApiUse): Promise<number[]> {
  const api = new Client({ url, token });
  const times: Promise<number>[] = [];
  const calls = [
    () => api.call("getBatch", { batch }),
    () => api.call("listBatches", {}),
    () => api.call("listJobs", { batch, limit: 20, after: `${batch}.${times.length * 50}` }),
    () => api.call("getJob", { job: `${batch}.${times.length}` }),
    () => api.call("submitBatch", { template: simulatedBatch("Another", 1, {}) }),
  ];
  for (const end = performance.now() + forMs; performance.now() < end;)
    for (const call of calls) {
      times.push(millisecondsOf(call));
      await sleep(50);
    }
  return Promise.all(times);
}

process.once("message", (use: ApiUse) => void useApi(use).then((times) => process.send?.(times)));
