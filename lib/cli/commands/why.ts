import { Command } from "commander";
import type { Target } from "@/lib/model";
import { target } from "../arguments";
import { connect } from "../connection";
import { latestHere, OR_LATEST } from "../latest-here";
import { explanationOf } from "../outcome";
import { print, printJson } from "../terminal";

export const why = new Command("why")
  .description("say what a job, a batch or a workflow is waiting for, or why it has failed")
  .argument("[id]", `a batch, a workflow or a job ${OR_LATEST}`, target)
  .option("--json", "print JSON")
  .action(async (id: Target | undefined, { json }: { json?: boolean }) => {
    const client = connect();
    const explanation = await explanationOf(client, id ?? (await latestHere(client)));
    if (json) return printJson(explanation);
    print(explanation.summary);
    for (const line of explanation.details) print(`  ${line}`);
  });
