import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { Command } from "commander";
import { Client } from "@/lib/client";
import { isOpen, type Target } from "@/lib/model";
import { CHUNK_BYTES } from "@/lib/protocol";
import { jobIdIn, target, wholeNumber } from "../arguments";
import { connect, patiently } from "../connection";
import { OUTAGE_SECONDS } from "../fetcher";
import { tell } from "../terminal";

export interface TailOptions {
  follow?: boolean;
  stderr?: boolean;
  /** How much of what is there already to show. */
  bytes: number;
}

export const tail = new Command("tail")
  .description("show the end of a job's output, while it runs or afterwards")
  .argument("<id>", "a job, or a batch for its first job that is running", target)
  .option("-f, --follow", "go on until the job ends")
  .option("--stderr", "standard error instead")
  .option("-c, --bytes <count>", "how much of the end", wholeNumber(1, Number.MAX_SAFE_INTEGER), 8_192)
  .action((id: Target, options: TailOptions) => showTail(connect(), id, options));

async function jobToShow(client: Client, batch: number): Promise<string> {
  const first = async (states?: string): Promise<string | undefined> =>
    (await client.call("listJobs", { batch, states, limit: 1 })).jobs[0]?.id;
  return (await first("active")) ?? (await first()) ?? `${batch}.0`;
}

export async function showTail(client: Client, id: Target, { follow, stderr, bytes }: TailOptions): Promise<void> {
  const job = jobIdIn(id) ?? (await jobToShow(client, id.batchId));
  const stream = stderr ? "stderr" : "stdout";
  let shown: { attempt: number; to: number } | undefined;
  for (;;) {
    const { state, attempt, from, content } = await patiently(OUTAGE_SECONDS, () =>
      client.call("readStream", { job, stream, from: shown?.to ?? -bytes }),
    );
    if (shown && shown.to > 0 && attempt !== shown.attempt) {
      tell(`Job ${job} has started again, as attempt ${attempt}.`);
      shown = { attempt, to: 0 };
      continue;
    }
    const piece = Buffer.from(content, "base64");
    if (!process.stdout.write(piece)) await once(process.stdout, "drain");
    if (!shown && state !== "active" && isOpen(state) && piece.length === 0)
      tell(`Job ${job} is ${state}, so it has no output to show yet.`);
    shown = { attempt, to: from + piece.length };
    if (piece.length === CHUNK_BYTES) continue;
    if (!follow || (state !== "active" && state !== "queued")) return;
    await sleep(300);
  }
}
