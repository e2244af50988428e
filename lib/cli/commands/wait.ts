import { setTimeout as sleep } from "node:timers/promises";
import { Command } from "commander";
import type { Client } from "@/lib/client";
import { type JobCounts, noJobs, openJobsIn, type Target } from "@/lib/model";
import type { Batch } from "@/lib/protocol";
import { jobIdIn, target } from "../arguments";
import { connect, patiently } from "../connection";
import { Fetcher, OUTAGE_SECONDS } from "../fetcher";
import { describeCounts, explain, jobsToExplain } from "../outcome";
import { progressBar, tell } from "../terminal";

export const wait = new Command("wait")
  .description("wait for a batch or a job, and fetch its outputs")
  .argument("<id>", "a batch or a job", target)
  .action((id: Target) => waitFor(connect(), id));

/** Sets the exit code: 0 only if every job succeeded and all its outputs are here. */
export async function waitFor(client: Client, id: Target): Promise<void> {
  const job = jobIdIn(id);
  const batch = await patiently(3, () => client.call("getBatch", { batch: id.batchId }));
  const fetcher = await Fetcher.open(client, batch, id.index);
  const counts = await follow(client, batch, job, fetcher);
  tell(`${job ? `Job ${job}` : `Batch ${batch.id}`}: ${describeCounts(counts)}.`);
  await patiently(OUTAGE_SECONDS, async () =>
    explain(client, job ? [await client.call("getJob", { job })] : await jobsToExplain(client, batch.id)),
  );
  if (counts.held > 0) tell(`Held jobs will not run until: gleaner release ${job ?? batch.id}`);
  if (!fetcher.report() || counts.succeeded < (job ? 1 : batch.size)) process.exitCode = 1;
}

/** Returns when nothing is left that would run by itself. */
async function follow(client: Client, first: Batch, job: string | undefined, fetcher: Fetcher): Promise<JobCounts> {
  const size = job ? 1 : first.size;
  const bar = progressBar(job ? `Job ${job}` : `Batch ${first.id}`, size);
  try {
    for (let batch = first; ;) {
      const counts = job
        ? { ...noJobs(), [(await patiently(OUTAGE_SECONDS, () => client.call("getJob", { job }))).state]: 1 }
        : batch.counts;
      bar.update(size - openJobsIn(counts), describeCounts(counts));
      await fetcher.fetchNew();
      if (counts.queued + counts.active === 0) return counts;
      await sleep(50); // Lets the changes of a busy batch gather.
      const afterRevision = batch.revision;
      batch = await patiently(OUTAGE_SECONDS, () => client.call("getBatch", { batch: first.id, afterRevision }));
    }
  } finally {
    bar.stop();
  }
}
