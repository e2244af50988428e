// The two commands that Snakemake's cluster interface needs beside condor_rm.

import { existsSync, mkdirSync, readFileSync } from "node:fs";
import { Command, Option } from "commander";
import type { Client } from "@/lib/client";
import { HOLD_CODES, type Setting, type Target } from "@/lib/model";
import { target } from "../arguments";
import { connect, patiently } from "../connection";
import { OUTAGE_SECONDS } from "../fetcher";
import { readAny, settingIn } from "../reading";
import { sendBatch } from "../sending";
import { noneIfUnknown } from "../shims/jobs";
import { LOG_FOLDER, logOf, settingsForJobScript } from "../snakemake-job";
import { print, tell } from "../terminal";

export const snakemake = new Command("snakemake").description(
  "run Snakemake's rules in the pool; Snakemake calls this, as its profile says",
);

snakemake
  .command("submit")
  .description("queue a job script, to run in this shared folder with what its rule asks for, and print its id")
  .argument("<script>")
  .addOption(
    new Option("--set <line>", 'any line of a submit file, such as "requirements = HasJava" (repeatable)')
      .argParser((text: string, all: Setting[]) => [...all, settingIn(text, "--set")])
      .default([], "none"),
  )
  .action(async (script: string, { set }: { set: Setting[] }) => {
    const before = settingsForJobScript(readFileSync(script, "utf8"), script);
    mkdirSync(LOG_FOLDER, { recursive: true });
    const reading = readAny("snakemake", { text: "queue", before, after: set });
    if (reading.kind !== "jobs") throw new Error(`${script} was taken for a workflow.`);
    for (const notice of reading.notices) tell(notice);
    print(`${(await sendBatch(connect(), reading)).batch}.0`);
  });

snakemake
  .command("status")
  .description("print running, success or failed. A job that the pool has held is cancelled, and has failed")
  .argument("<id>", "the id that submit has printed", target)
  .action(async (id: Target) => {
    const client = connect();
    print(await patiently(OUTAGE_SECONDS, () => statusOf(client, id)));
  });

const HELD_BY_A_PERSON: unknown[] = [HOLD_CODES.byUser, HOLD_CODES.submittedHeld];

async function statusOf(client: Client, { batchId, index = 0 }: Target): Promise<"running" | "success" | "failed"> {
  const id = `${batchId}.${index}`;
  const [job] = await client.call("getJob", { job: id }).then((found) => [found], noneIfUnknown);
  if (!job) {
    tell(`The pool has no job ${id}.`);
    return "failed";
  }
  const { state, reason, ad } = job;
  if (state === "succeeded") return "success";
  if (state === "queued" || state === "active") return "running";
  if (state === "held" && HELD_BY_A_PERSON.includes(ad.HoldReasonCode)) return "running";

  // Snakemake would wait for it for ever. As a failure, it gets the rule's retries.
  if (state === "held") await client.call("cancelJob", { job: id, reason: reason ?? undefined });
  tell(`Job ${id} ${state === "failed" ? "has failed" : `was ${state}`}: ${reason}`);
  const log = logOf(String(batchId));
  if (existsSync(log)) tell(`What it printed is in ${log}`);
  return "failed";
}
