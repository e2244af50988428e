import { Command } from "commander";
import type { Target } from "@/lib/model";
import { target } from "../arguments";
import { connect } from "../connection";
import { explanationOf } from "../outcome";
import { print, printJson } from "../terminal";

export const why = new Command("why")
  .description("say what a job, a batch or a workflow is waiting for")
  .argument("<id>", "a batch, a workflow or a job", target)
  .option("--json", "print JSON")
  .action(async (id: Target, { json }: { json?: boolean }) => {
    const explanation = await explanationOf(connect(), id);
    if (json) return printJson(explanation);
    print(explanation.summary);
    for (const line of explanation.details) print(`  ${line}`);
  });
