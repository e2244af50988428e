import { Command } from "commander";
import { Client } from "@/lib/client";
import { describeMixture } from "@/lib/client/revision-words";
import { describeChecks, describeCounts, type JobCounts, NOTHING_FOUND, openJobsIn, type Target } from "@/lib/model";
import { type Batch } from "@/lib/protocol";
import { jobIdIn, target } from "../arguments";
import { connect, patiently } from "../connection";
import { OUTAGE_SECONDS } from "../fetcher";
import { Follower } from "../follower";
import { latestHere, OR_LATEST } from "../latest-here";
import { explain, explainNodes, explanationOf, jobsToExplain } from "../outcome";
import { progressBar, tell, tellOnInterrupt } from "../terminal";

export const wait = new Command("wait")
  .description(
    "wait for a batch, a workflow or a job, and fetch its outputs. For a batch of a MATLAB run, wait for the whole run",
  )
  .argument("[id]", `a batch, a workflow or a job ${OR_LATEST}`, target)
  .action(async (given: Target | undefined) => {
    const client = connect();
    const id = given ?? (await latestHere(client));
    const { matlabRun } = await patiently(3, () => client.call("getBatch", { batch: id.batchId }));
    if (matlabRun === null) await waitFor(client, id);
    else await (await import("../matlab-results")).bringResults(client, matlabRun);
  });

/** Sets the exit code: 0 only if every job succeeded and all its outputs are here. */
export async function waitFor(client: Client, id: Target): Promise<void> {
  const job = jobIdIn(id);
  const typed = job ?? id.batchId;
  tellOnInterrupt(
    `Stopped waiting, but the jobs go on. For the outputs: gleaner wait ${typed}. To cancel: gleaner rm ${typed}`,
  );
  const follower = await Follower.open(client, id);
  const label = job ? `Job ${job}` : `${follower.batch.kind === "workflow" ? "Workflow" : "Batch"} ${id.batchId}`;
  const counts = await follow(client, follower, id, label);
  const { batch } = follower;

  tell(`${label}: ${batch.kind === "workflow" ? "of its nodes, " : ""}${describeCounts(counts)}.`);
  await patiently(OUTAGE_SECONDS, async () => {
    if (!job && batch.latestRevision > 1) await tellOfRevisions(client, batch);
    if (batch.kind === "workflow") await explainNodes(client, batch.id);
    await explain(client, job ? [await client.call("getJob", { job })] : await jobsToExplain(client, batch.id));
  });
  const checks = job
    ? NOTHING_FOUND
    : await patiently(OUTAGE_SECONDS, () => client.call("checkResults", { batch: batch.id }));
  for (const line of describeChecks(batch.id, checks)) tell(`${line}.`);
  const again = batch.part?.workflow ?? typed;
  if (counts.held > 0) tell(`Held jobs will not run until you release them with: gleaner release ${typed}`);
  if (counts.held > 0)
    tell(`If something needs correcting, correct it here, and run this instead: gleaner rerun ${withHeld(batch, job)}`);
  else if (counts.failed > 0) tell(`Correct the mistake here, and then run what failed again: gleaner rerun ${again}`);
  else if (checks.gaps.length > 0) tell(`To run just those again: gleaner rerun ${batch.id}`);
  if (!follower.fetcher.report() || counts.succeeded < (job ? 1 : batch.size)) process.exitCode = 1;
}

/** The arguments of a rerun that takes in held jobs. A plain one leaves those that their user holds. */
function withHeld({ id, part }: Batch, job: string | undefined): string {
  if (part) return `${part.workflow} --node ${part.node}`;
  return job ?? `${id} --unfinished`;
}

async function tellOfRevisions(client: Client, { id, kind }: Batch): Promise<void> {
  const { revisions } = await client.call("listRevisions", { batch: id });
  const mixture = describeMixture(revisions, kind === "workflow" ? "node" : "job");
  if (mixture) tell(mixture);
}

/** Returns when nothing is left that would run by itself. */
async function follow(client: Client, follower: Follower, id: Target, label: string): Promise<JobCounts> {
  const bar = progressBar(label, 1);
  let reason = "";
  let isAdvised = false;
  try {
    for (;;) {
      const counts = await follower.catchUp();
      bar.update(1 - openJobsIn(counts) / (id.index === undefined ? follower.batch.size : 1), describeCounts(counts));
      const { advice } = follower.batch;
      if (advice && !isAdvised) tell(advice);
      isAdvised ||= Boolean(advice);
      if (!(await follower.isMoving(counts))) return counts;
      const { revision } = follower.batch;
      await follower.untilChanged();
      if (follower.batch.revision > revision || counts.active > 0) continue;
      // Nothing has moved for a while, and a wait without a word would look like a hang.
      const { summary } = await patiently(OUTAGE_SECONDS, () => explanationOf(client, id));
      if (summary !== reason) tell((reason = summary));
    }
  } finally {
    bar.stop();
  }
}
