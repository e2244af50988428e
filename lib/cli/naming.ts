import { Client } from "@/lib/client";
import type { Target } from "@/lib/model";
import { jobIdIn } from "./arguments";

export interface Named {
  kind: "job" | "batch" | "workflow";
  id: string;
}

/** What to call the thing that an id stands for. Only the portal can tell a workflow from a batch. */
export async function named(client: Client, target: Target): Promise<Named> {
  const job = jobIdIn(target);
  if (job) return { kind: "job", id: job };
  const { kind } = await client.call("getBatch", { batch: target.batchId });
  return { kind: kind === "workflow" ? kind : "batch", id: String(target.batchId) };
}
