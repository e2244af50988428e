// The only code that changes a node's state, and with it its workflow's counts.

import {
  type BatchRecord,
  type Exit,
  isOpen,
  type JobState,
  type NodeRecord,
  type NodeSpec,
  type OutputRecord,
  pathInFolder,
  STEP_RESULTS,
} from "@/lib/model";
import { Pool } from "../pool";
import type { Workflow, WorkflowNode } from "../state";
import { forgetFrontier, noteMove } from "./frontier";

export function nodeOf(pool: Pool, { part, id }: BatchRecord): WorkflowNode | undefined {
  const node = part ? pool.workflows.get(part.workflowId)?.nodes[part.node] : undefined;
  return node?.record.batchId === id ? node : undefined;
}

export const isUnderWay = ({ record: { state } }: WorkflowNode): boolean => state !== "blocked" && isOpen(state);

export const byPriority = (one: WorkflowNode, other: WorkflowNode): number =>
  other.record.spec.priority - one.record.spec.priority;

/** The `dag` node whose file it came from. */
export const outerOf = ({ record: { scope }, workflow }: WorkflowNode): WorkflowNode | undefined =>
  scope === null ? undefined : workflow.nodes[scope];

export const openBatchesOf = ({ nodes }: Workflow): number[] =>
  nodes.flatMap(({ batch }) => (batch?.finishedAt === null ? [batch.id] : []));

/** Parents come before their children. */
export function attachNodes(workflow: Workflow, records: NodeRecord[]): void {
  const { nodes } = workflow;
  forgetFrontier(workflow);
  for (const record of records) {
    const node = {
      record,
      workflow,
      parents: record.spec.parents.flatMap((number) => nodes[number] ?? []),
      inner: [],
      batch: undefined,
    };
    nodes.push(node);
    if (record.scope !== null) nodes[record.scope]?.inner.push(node);
  }
}

export function addNodes(pool: Pool, workflow: Workflow, specs: NodeSpec[], scope: WorkflowNode | undefined): void {
  const { record, definition, nodes } = workflow;
  const done = new Set(definition.done);
  const records = specs.map((given, position): NodeRecord => {
    const spec = scope
      ? {
          ...given,
          name: `${scope.record.spec.name}+${given.name}`,
          parents: given.parents.map((each) => nodes.length + each),
        }
      : given;
    const state = spec.isDone || (done.has(spec.name) && !spec.isFinal) ? "succeeded" : "blocked";
    const untried = {
      step: "job" as const,
      batchId: null,
      jobBatchId: null,
      retriesUsed: 0,
      results: {},
      revision: record.latestRevision,
      carriesOn: null,
      reason: null,
    };
    return {
      workflowId: record.id,
      number: nodes.length + position,
      scope: scope?.record.number ?? null,
      spec,
      state,
      ...untried,
    };
  });
  attachNodes(workflow, records);
  record.size = record.cursor = nodes.length;
  for (const each of records) {
    record.counts[each.state]++;
    pool.journal.rows.nodes.add(each);
  }
  touch(pool, workflow);
}

export function moveNode(pool: Pool, node: WorkflowNode, state: JobState, change: Partial<NodeRecord> = {}): void {
  const { record, workflow } = node;
  noteMove(node, state);
  workflow.record.counts[record.state]--;
  workflow.record.counts[state]++;
  Object.assign(record, { state }, change);
  pool.journal.rows.nodes.add(record);
  touch(pool, workflow);
}

export function touch(pool: Pool, workflow: Workflow): void {
  workflow.record.changeCount++;
  pool.journal.rows.batches.add(workflow.record);
  pool.changedWorkflows.add(workflow);
}

/** The first of a step's jobs to fail gives the step its result. */
export function noteFailure(pool: Pool, { record }: WorkflowNode, exit: Exit | null): void {
  const code = !exit ? STEP_RESULTS.notSubmitted : "signal" in exit ? -exit.signal : exit.code || 1;
  record.results = { [record.step]: code, ...record.results };
  pool.journal.rows.nodes.add(record);
}

export function fileOutput(
  workflow: Workflow,
  { destination, role, hash, sizeBytes, executable }: OutputRecord,
  by: number,
): void {
  if (destination === null) return;
  const path = pathInFolder(workflow.record.folder, destination);
  workflow.files.set(
    path,
    role === "folder" ? { kind: "folder", path, by } : { kind: "file", path, hash, sizeBytes, executable, by },
  );
}

/** After a failed job has been queued again. */
export function forgetFailure(pool: Pool, batch: BatchRecord): void {
  const record = nodeOf(pool, batch)?.record;
  if (!record || batch.counts.failed > 0) return;
  record.results = Object.fromEntries(Object.entries(record.results).filter(([step]) => step !== record.step));
  pool.journal.rows.nodes.add(record);
}
