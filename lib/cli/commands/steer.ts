import { Command } from "commander";
import { countOf, type Target } from "@/lib/model";
import { jobIdIn, target } from "../arguments";
import { connect } from "../connection";
import { print, tell } from "../terminal";

export const hold = steering("hold", "hold", "Held", "stop jobs, and keep them from starting");
export const release = steering("release", "release", "Released", "let held jobs run");
export const rm = steering("rm", "cancel", "Cancelled", "cancel jobs; those that have finished keep their results");

function steering(name: string, action: "hold" | "release" | "cancel", done: string, description: string): Command {
  return new Command(name)
    .description(description)
    .argument("<id...>", "batches or jobs", (text: string, ids: Target[] = []) => [...ids, target(text)])
    .action(async (ids: Target[]) => {
      const client = connect();
      for (const id of ids) {
        const job = jobIdIn(id);
        const { changed } = await (job
          ? client.call(`${action}Job`, { job })
          : client.call(`${action}Batch`, { batch: id.batchId }));
        if (changed > 0) print(`${done} ${job ? `job ${job}` : `${countOf(changed, "job")} of batch ${id.batchId}`}.`);
        else tell(`There is nothing to ${action} in ${job ? `job ${job}` : `batch ${id.batchId}`}.`);
      }
    });
}
