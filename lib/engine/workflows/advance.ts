import {
  type BatchRecord,
  type Instant,
  isOpen,
  type JobCounts,
  type NodeRecord,
  noJobs,
  openJobsIn,
  STEP_RESULTS,
} from "@/lib/model";
import { Pool } from "../pool";
import type { Workflow, WorkflowNode } from "../state";
import { frontierOf, narrowFrontier } from "./frontier";
import { byPriority, isUnderWay, moveNode, outerOf } from "./nodes";
import { setWorkflowAside } from "./steer";
import { endStep, siblingsOf, startNode } from "./steps";
import { giveRoom, giveTurn } from "./turns";
import { scriptsTakeTurns } from "./waits";

/**
 * Moves on every node that can. It looks at the nodes' states, once for a whole commit, and so needs no
 * counters that a reload, a retry or an abort would have to keep right.
 */
export function advanceWorkflows(pool: Pool, now: Instant): void {
  for (const workflow of pool.workflowsAwaitingRoom) giveRoom(pool, workflow);
  // A change puts the workflow back in the set, so this goes on until nothing moves.
  for (const workflow of pool.changedWorkflows) {
    pool.changedWorkflows.delete(workflow);
    try {
      advanceWorkflow(pool, workflow, now);
    } catch (error) {
      setWorkflowAside(pool, workflow, error);
    }
  }
}

function advanceWorkflow(pool: Pool, workflow: Workflow, now: Instant): void {
  for (const node of frontierOf(workflow)) if (isUnderWay(node)) follow(pool, node, now);
  startReadyNodes(pool, workflow, now);
  if (scriptsTakeTurns(workflow)) giveTurn(pool, workflow);
  if (!pool.changedWorkflows.has(workflow)) narrowFrontier(workflow);
  if (openJobsIn(workflow.record.counts) > 0) return;
  workflow.record.finishedAt = now;
  pool.workflows.delete(workflow.record.id);
  pool.changedWorkflows.delete(workflow);
}

/** A node shows the state of its step's jobs, or of its inner nodes. */
function follow(pool: Pool, node: WorkflowNode, now: Instant): void {
  const { batch, record, inner } = node;
  if (!batch && !(record.step === "job" && inner.length > 0)) return;
  const counts = batch?.counts ?? countsOf(inner);
  if (openJobsIn(counts) === 0)
    return endStep(pool, node, batch ? resultOfBatch(record, batch) : resultOfInner(inner), now);
  const state = (["active", "queued", "held"] as const).find((each) => counts[each] > 0) ?? record.state;
  if (state !== record.state) moveNode(pool, node, state);
}

function countsOf(nodes: WorkflowNode[]): JobCounts {
  const counts = noJobs();
  for (const { record } of nodes) counts[record.state]++;
  return counts;
}

function resultOfBatch({ results, step }: NodeRecord, { counts }: BatchRecord): number {
  return results[step] ?? (counts.failed > 0 ? 1 : counts.cancelled > 0 ? STEP_RESULTS.removed : 0);
}

/** As in DAGMan, a FINAL node has the last word, and then an abort. */
function resultOfInner(inner: WorkflowNode[]): number {
  const final = inner.find(({ record }) => record.spec.isFinal);
  const abort = inner.find(({ record }) => record.spec.abort && record.results[record.step] === record.spec.abort.on)
    ?.record.spec.abort;
  if (abort && !final) return abort.returns;
  return (final ? [final] : inner).every(({ record }) => record.state === "succeeded") ? 0 : 1;
}

function startReadyNodes(pool: Pool, workflow: Workflow, now: Instant): void {
  const ready: WorkflowNode[] = [];
  const running = new Map<string, number>();
  for (const node of frontierOf(workflow)) {
    if (isUnderWay(node)) count(running, node);
    if (node.record.state !== "blocked") continue;
    // Parents come before their children, so one pass carries a failure all the way down.
    const fallen = node.parents.find(({ record }) => record.state === "failed" || record.state === "cancelled");
    const outer = outerOf(node);
    if (fallen) moveNode(pool, node, "cancelled", { reason: `Its parent ${fallen.record.spec.name} did not succeed` });
    else if (outer && !isOpen(outer.record.state))
      moveNode(pool, node, "cancelled", { reason: `${outer.record.spec.name} ended before its DAG could run` });
    else if (awaitedBy(node).next().done) ready.push(node);
  }
  for (const node of ready.sort(byPriority)) {
    if (node.record.state !== "blocked" || throttlesOf(node).some(({ name, most }) => (running.get(name) ?? 0) >= most))
      continue;
    count(running, node);
    startNode(pool, node, now);
  }
}

/** The nodes that must finish before this one can start. */
export function* awaitedBy(node: WorkflowNode): Generator<WorkflowNode> {
  const { spec } = node.record;
  const outer = outerOf(node);
  if (outer && !(isUnderWay(outer) && outer.record.step === "job")) yield outer;
  for (const parent of node.parents) if (parent.record.state !== "succeeded") yield parent;
  if (spec.isFinal) yield* siblingsOf(node).filter((other) => other !== node && isOpen(other.record.state));
}

/** A `dag` node runs no job of its own, and would keep its inner nodes from ever starting if it counted for them. */
export function throttlesOf({
  record: { spec, scope },
  workflow: { definition },
}: WorkflowNode): { name: string; most: number }[] {
  return [
    ...(spec.category ? [{ name: `${scope}/${spec.category.name}`, most: spec.category.most }] : []),
    ...(definition.maxJobs && spec.kind !== "dag" ? [{ name: "", most: definition.maxJobs }] : []),
  ];
}

function count(running: Map<string, number>, node: WorkflowNode): void {
  for (const { name } of throttlesOf(node)) running.set(name, (running.get(name) ?? 0) + 1);
}
