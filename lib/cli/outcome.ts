import type { Client } from "@/lib/client";
import { countOf, someOf, type Target } from "@/lib/model";
import type { Job, ReplyOf } from "@/lib/protocol";
import { jobIdIn } from "./arguments";
import { allJobs, allNodes, gather } from "./pages";
import { tell } from "./terminal";

const MOST_JOBS_READ = 5_000;
const MOST_CAUSES = 5;

export async function jobsToExplain(client: Client, batch: number): Promise<Job[]> {
  const jobs: Job[] = [];
  for await (const job of allJobs(client, { batch, states: "failed,held,cancelled,succeeded" }))
    if (jobs.push(job) >= MOST_JOBS_READ) break;
  // In a large batch the few that went wrong may all lie beyond those.
  if (jobs.length < MOST_JOBS_READ) return jobs;
  const troubled = await client.call("listJobs", {
    batch,
    states: "failed,held,cancelled",
    after: jobs.at(-1)?.id,
    limit: 1_000,
  });
  return [...jobs, ...troubled.jobs];
}

/** Says what went wrong, once for each cause, with the end of one job's standard error. */
export async function explain(client: Client, jobs: Job[]): Promise<void> {
  const byCause = new Map<string, Job[]>();
  for (const job of jobs) {
    for (const cause of [...(job.reason ? [`${job.state}: ${job.reason}`] : []), ...job.notices]) {
      if (!byCause.has(cause)) byCause.set(cause, []);
      byCause.get(cause)?.push(job);
    }
  }
  // More than were read may have the same cause.
  const more = jobs.length >= MOST_JOBS_READ ? " at least" : "";
  const causes = [...byCause].sort(
    ([, one], [, other]) => Number(Boolean(other[0]?.reason)) - Number(Boolean(one[0]?.reason)),
  );
  for (const [cause, affected] of causes.slice(0, MOST_CAUSES)) {
    tell(
      `${someOf(
        affected.map(({ id }) => id),
        3,
      )}${affected.length > 3 ? more : ""}: ${cause}`,
    );
    if (affected[0] && cause.startsWith("failed"))
      for (const line of await endOfStderr(client, affected[0])) tell(`  | ${line}`);
  }
  if (causes.length > MOST_CAUSES)
    tell(`And ${countOf(causes.length - MOST_CAUSES, "other cause")}: see gleaner history ${jobs[0]?.batch}`);
}

async function endOfStderr(client: Client, { batch, index }: Job): Promise<string[]> {
  const { outputs } = await client.call("listOutputs", { batch, index, limit: 2 });
  const stderr = outputs.find(({ role }) => role === "stderr");
  if (!stderr || stderr.sizeBytes > 4 * 1024 ** 2) return [];
  const text = await (await client.open("downloadOutput", { batch, output: stderr.id })).text();
  return text
    .split(/\r?\n/)
    .filter((line) => line.trim() !== "")
    .slice(-5)
    .map((line) => line.slice(0, 300));
}

export async function explainNodes(client: Client, workflow: number): Promise<void> {
  const failed = (await gather(allNodes(client, workflow))).filter(({ state }) => state === "failed");
  for (const { name, reason } of failed.slice(0, MOST_CAUSES)) tell(`Node ${name}: ${reason}`);
  if (failed.length > MOST_CAUSES)
    tell(`And ${countOf(failed.length - MOST_CAUSES, "other node")}: see gleaner history ${workflow}`);
}

export function explanationOf(client: Client, id: Target): Promise<ReplyOf<"explainJob">> {
  const job = jobIdIn(id);
  return job ? client.call("explainJob", { job }) : client.call("explainBatch", { batch: id.batchId });
}
