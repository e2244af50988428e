import { Refusal, type StoredWorkflow } from "@/lib/model";
import { restoreWorkflow } from "../load";
import { Pool } from "../pool";
import { reopenNodes } from "../workflows/steps";

/** Takes up a workflow that has stopped. Nodes that succeeded are not run again, and their outputs are still there. */
export function onResume(pool: Pool, stored: StoredWorkflow): number {
  const { record, nodes } = stored;
  if (record.finishedAt === null || pool.workflows.has(record.id))
    throw new Refusal("conflict", `Workflow ${record.id} is still running. It can be resumed once it has stopped.`);
  if (nodes.every(({ state, scope }) => state === "succeeded" || scope !== null)) return 0;

  const workflow = restoreWorkflow(pool, stored);
  Object.assign(record, { finishedAt: null, rowless: { state: "queued" } });
  pool.workflows.set(record.id, workflow);
  return reopenNodes(
    pool,
    workflow.nodes.filter((node) => node.record.scope === null),
  );
}
