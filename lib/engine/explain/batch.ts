import {
  type BatchRecord,
  countOf,
  describeCounts,
  formatCount,
  HOLD_CODES,
  type Instant,
  type NodeRecord,
  someOf,
} from "@/lib/model";
import { allowanceOf } from "../allowance";
import { Pool } from "../pool";
import { tellingJob } from "../queueing";
import type { Workflow, WorkflowNode } from "../state";
import { awaitedBy, throttlesOf } from "../workflows/advance";
import { contestedIn, type Wait, waitOf } from "../workflows/waits";
import { explainJob, type Explanation } from "./job";

const MOST_NODES = 20;

export function explainWorkflow(pool: Pool, { nodes, record: { id, rowless } }: Workflow, now: Instant): Explanation {
  if (rowless.state === "held" && rowless.code === HOLD_CODES.setAside)
    return {
      summary: `${rowless.reason}.`,
      details: [`It will not go on until you release it with: gleaner release ${id}`],
    };
  const order = { queued: 0, held: 1, blocked: 2, active: 3, failed: 4, cancelled: 5, succeeded: 6 };
  const telling = nodes
    .filter(({ record }) => order[record.state] <= order.failed)
    .sort((one, other) => order[one.record.state] - order[other.record.state]);
  const [summary = "", ...details] = telling.slice(0, MOST_NODES).map((node) => explainNode(pool, node, now));
  return {
    summary,
    details:
      telling.length > MOST_NODES ? [...details, `And ${countOf(telling.length - MOST_NODES, "more node")}.`] : details,
  };
}

function explainNode(pool: Pool, node: WorkflowNode, now: Instant): string {
  const { spec, state, workflowId } = node.record;
  const batch = pool.batches.get(node.batch?.id ?? 0);
  const job = batch && tellingJob(batch);
  if (job) return `Node ${spec.name}: ${explainJob(pool, job, now).summary}`;
  if (state === "failed") return failureOf(node.record);
  if (state === "held") return `Node ${spec.name} is held until you release it with: gleaner release ${workflowId}`;
  const wait = state === "queued" ? waitOf(node) : undefined;
  if (wait) return `Node ${spec.name} is waiting, because ${causeOf(pool, node, wait)}.`;
  if (state !== "blocked")
    return `Node ${spec.name} is ${node.inner.length > 0 ? "running its own nodes" : "about to start"}.`;

  const awaited = [...awaitedBy(node)].map(({ record }) => record.spec.name);
  if (spec.isFinal) return `Node ${spec.name} is FINAL, and waits for all the others.`;
  if (awaited.length > 0)
    return `Node ${spec.name} is waiting for its ${awaited.length === 1 ? "parent" : "parents"} ${someOf(awaited, 5)}.`;
  const most = Math.min(...throttlesOf(node).map((throttle) => throttle.most));
  return `Node ${spec.name} is waiting, because MAXJOBS lets only ${countOf(most, "such node")} run at once.`;
}

const failureOf = ({ spec, reason }: NodeRecord): string => `Node ${spec.name} has failed: ${reason}`;

function causeOf(pool: Pool, { workflow }: WorkflowNode, wait: Wait): string {
  if (wait.for === "turn") return `scripts that share ${someOf(contestedIn(workflow), 3)} run one at a time`;
  const { owner } = workflow.record;
  const { most, open } = allowanceOf(pool, owner);
  return `${owner} may have ${countOf(most, "unfinished job")} and has ${formatCount(open)}, and it needs ${formatCount(wait.jobs)} more`;
}

/** A SUBDAG mostly fails because one of its own nodes has. */
const causesFirst = (one: NodeRecord, other: NodeRecord): number =>
  Number(one.spec.kind === "dag") - Number(other.spec.kind === "dag");

/** For a workflow that has stopped, given the first of its nodes that failed. */
export function explainFailure({ id, counts }: BatchRecord, failed: NodeRecord[]): Explanation {
  const [summary = "", ...others] = failed.toSorted(causesFirst).slice(0, MOST_NODES).map(failureOf);
  return {
    summary,
    details: [
      ...others,
      `Workflow ${id} has stopped. Of its nodes, ${describeCounts(counts)}.`,
      `To resume it: gleaner rerun ${id}`,
    ],
  };
}
