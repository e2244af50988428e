import { Client } from "@/lib/client";
import { storyOf } from "@/lib/client/story";
import { isOpen } from "@/lib/model";
import { stateWordOf } from "./job-state";
import { print, printTable } from "./terminal";

/** One job's attempts, checkpoints and holds, in the order in which they happened. */
export async function printStory(client: Client, id: string): Promise<void> {
  const job = await client.call("getJob", { job: id });
  const { events } = await client.call("listEvents", { batch: job.batch, index: job.index, limit: 1_000 });
  const story = storyOf(job.attempts, events);
  print(
    `Job ${id} ${isOpen(job.state) ? "is" : "has"} ${job.state === "cancelled" ? "been cancelled" : stateWordOf(job)}${job.reason ? `: ${job.reason}` : ""}`,
  );
  for (const notice of job.notices) print(notice);
  if (story.length > 0)
    printTable(
      ["TIME", "WHAT"],
      story.map(({ at, text }) => [new Date(at).toLocaleString("sv-SE"), text]),
    );
}
