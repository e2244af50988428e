// Steps that are ready, and still must not be read yet.
import type { Workflow, WorkflowNode } from "../state";

export type Wait =
  /** Its jobs would take its owner past their limit on unfinished jobs. */
  | { for: "room"; jobs: number }
  /** It is a script, in a workflow whose scripts run one at a time. */
  | { for: "turn" };

/** Never committed: after a reload each step is read afresh, and finds out again that it must wait. */
const waits = new WeakMap<WorkflowNode, Wait>();

export const waitOf = (node: WorkflowNode): Wait | undefined => waits.get(node);

export function setWait(node: WorkflowNode, wait: Wait | undefined): void {
  if (wait) waits.set(node, wait);
  else waits.delete(node);
}

/** Not committed either: after a reload, the next clash brings it back. */
const contested = new WeakMap<Workflow, Set<string>>();

/** The files that a script has changed without having seen their latest versions. */
export const contestedIn = (workflow: Workflow): string[] => [...(contested.get(workflow) ?? [])];

export function noteContested(workflow: Workflow, paths: string[]): void {
  contested.set(workflow, new Set([...contestedIn(workflow), ...paths]));
}

export const scriptsTakeTurns = (workflow: Workflow): boolean => contested.has(workflow);
