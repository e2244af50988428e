// Spares a long workflow a look at all its nodes for each step that it takes.

import type { JobState } from "@/lib/model";
import type { Workflow, WorkflowNode } from "../state";

interface Frontier {
  nodes: WorkflowNode[];
  /** The blocked nodes that are left out, each under one parent that has yet to succeed. */
  waitingFor: Map<WorkflowNode, WorkflowNode[]>;
}

/** Never committed, and dropped at any change but a node's ordinary progress. Then all the nodes are looked at again. */
const frontiers = new WeakMap<Workflow, Frontier>();

const UNDER_WAY: readonly JobState[] = ["queued", "active", "held"];

const awaitedParentOf = ({ parents }: WorkflowNode): WorkflowNode | undefined =>
  parents.find(({ record }) => record.state !== "succeeded");

/** In the order of their numbers, at least the nodes that are under way and the blocked ones that may be able to move. */
export const frontierOf = (workflow: Workflow): readonly WorkflowNode[] =>
  frontiers.get(workflow)?.nodes ?? workflow.nodes;

export const forgetFrontier = (workflow: Workflow): void => void frontiers.delete(workflow);

/** Only once a look at the workflow has moved nothing. */
export function narrowFrontier(workflow: Workflow): void {
  const waitingFor = frontiers.get(workflow)?.waitingFor ?? new Map<WorkflowNode, WorkflowNode[]>();
  const nodes: WorkflowNode[] = [];
  for (const node of frontierOf(workflow)) {
    const { state } = node.record;
    const parent = state === "blocked" ? awaitedParentOf(node) : undefined;
    if (parent && !waitingFor.has(parent)) waitingFor.set(parent, []);
    if (parent) waitingFor.get(parent)?.push(node);
    else if (state === "blocked" || UNDER_WAY.includes(state)) nodes.push(node);
  }
  frontiers.set(workflow, { nodes, waitingFor });
}

/** Before the node takes that state. */
export function noteMove(node: WorkflowNode, state: JobState): void {
  const frontier = frontiers.get(node.workflow);
  if (!frontier) return;
  const from = node.record.state;
  const isIncluded = UNDER_WAY.includes(from) || (from === "blocked" && !awaitedParentOf(node));
  const isProgress = UNDER_WAY.includes(state) || (state === "succeeded" && node.inner.length === 0);
  if (!isIncluded || !isProgress) return forgetFrontier(node.workflow);
  const freed = state === "succeeded" ? frontier.waitingFor.get(node) : undefined;
  if (!freed) return;
  frontier.waitingFor.delete(node);
  frontier.nodes = frontier.nodes.concat(freed).sort((one, other) => one.record.number - other.record.number);
}
