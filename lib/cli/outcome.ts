import type { Client } from "@/lib/client";
import { countOf, formatCount, JOB_STATES, type JobCounts, someOf } from "@/lib/model";
import type { Job } from "@/lib/protocol";
import { allJobs } from "./pages";
import { tell } from "./terminal";

const MOST_JOBS_READ = 5_000;
const MOST_CAUSES = 5;

/** `198 succeeded, 2 failed` */
export function describeCounts(counts: JobCounts): string {
  return JOB_STATES.filter((state) => counts[state] > 0)
    .map((state) => `${formatCount(counts[state])} ${state === "active" ? "running" : state}`)
    .join(", ");
}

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
  const causes = [...byCause].sort(
    ([, one], [, other]) => Number(Boolean(other[0]?.reason)) - Number(Boolean(one[0]?.reason)),
  );
  for (const [cause, affected] of causes.slice(0, MOST_CAUSES)) {
    tell(
      `${someOf(
        affected.map(({ id }) => id),
        3,
      )}: ${cause}`,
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
