import {
  type FileEntry,
  formatCount,
  type Instant,
  invalid,
  isRefusal,
  LIMITS,
  type NodeRecord,
  type NodeSpec,
  Plan,
  STEP_RESULTS,
  type Template,
} from "@/lib/model";
import { Pool } from "../pool";
import type { WorkflowNode } from "../state";
import { addNodes, moveNode } from "../workflows/nodes";
import { awaitsReading, endStep } from "../workflows/steps";
import { waitForRoom } from "../workflows/turns";
import { onSubmit } from "./submit";

export interface StepRead {
  node: WorkflowNode;
  /** The node's record when the reading began. If it has moved on since, the reading is stale. */
  asked: Pick<NodeRecord, "step" | "retriesUsed">;
  found: { template: Template; files: FileEntry[] } | { nodes: NodeSpec[] } | { fault: string };
}

/** Queues a node's step. One that cannot be queued fails like any other, so RETRY and POST scripts still apply. */
export function onStepRead(pool: Pool, { node, asked, found }: StepRead, now: Instant): void {
  const { record, workflow } = node;
  const isLive = pool.workflows.get(workflow.record.id) === workflow && awaitsReading(node);
  if (!isLive || record.step !== asked.step || record.retriesUsed !== asked.retriesUsed) return;
  try {
    if ("fault" in found) throw invalid(found.fault);
    if ("nodes" in found) return addInnerNodes(pool, node, found.nodes);
    if (waitForRoom(pool, node, new Plan(found.template, 0).jobs)) return;
    const part = { workflowId: workflow.record.id, node: record.number, name: record.spec.name, step: record.step };
    node.batch = onSubmit(pool, { ...found, owner: workflow.record.owner, part, edits: workflow.record.edits }, now);
    moveNode(pool, node, "queued", {
      batchId: node.batch.id,
      ...(record.step === "job" && { jobBatchId: node.batch.id }),
    });
  } catch (error) {
    if (!isRefusal(error)) throw error;
    endStep(pool, node, STEP_RESULTS.notSubmitted, now, error.message);
  }
}

function addInnerNodes(pool: Pool, node: WorkflowNode, specs: NodeSpec[]): void {
  const { workflow, record } = node;
  let depth = 0;
  for (let { scope } = record; scope !== null; scope = workflow.nodes[scope]?.record.scope ?? null) depth++;
  if (depth >= LIMITS.includeDepth)
    throw invalid(`workflows run each other in a circle, or over ${LIMITS.includeDepth} deep`, record.spec.at);
  if (workflow.nodes.length + specs.length > LIMITS.nodesPerWorkflow)
    throw invalid(`a workflow may have at most ${formatCount(LIMITS.nodesPerWorkflow)} nodes`, record.spec.at);
  addNodes(pool, workflow, specs, node);
  moveNode(pool, node, "active");
}
