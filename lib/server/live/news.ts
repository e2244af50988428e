// What has happened since open pages were last brought up to date.

import { type BatchRecord, type Changes, JOB_STATES, type JobState, parseTarget } from "@/lib/model";
import { type Operation, type OperationName, operations } from "@/lib/protocol";
import { SUBJECTS } from "@/lib/protocol/api/operations";
import { runOfStageKey } from "../matlab/stages";

type Subject = keyof typeof SUBJECTS;

/**
 * Something that a reply may depend on. A batch makes _progress_ whenever one of its jobs changes. Its _status_ changes
 * far less often: when it is submitted, steered, revised or finished, or has its first or last job in some state.
 */
export type Topic =
  | `progress ${number}`
  | `status ${number}`
  | `job ${string}`
  | `run progress ${number}`
  | `run status ${number}`
  | `machine ${string}`
  /** The status of any batch of this user's, or of anybody's. */
  | `batches of ${string}`
  | "batches"
  | `account ${string}`
  | "accounts"
  /** The user has joined or left a group, so other things are shared with them. */
  | `group of ${string}`
  /** A commit has written such rows. */
  | `rows ${keyof Changes}`
  /** Somebody has changed something of this kind through the API. */
  | `changed ${Subject}`
  | "changed by an admin"
  /** Who may see another user's work. */
  | "access"
  /** This is always news. */
  | "clock";

export interface News {
  topics: Set<Topic>;
  /** As they were last committed. */
  batches: Map<number, BatchRecord>;
  /** By batch and index. */
  jobStates: Map<number, Map<number, JobState>>;
}

const SUBJECT_OF = new Map(
  Object.entries(SUBJECTS).flatMap(([subject, { operations }]) =>
    Object.keys(operations).map((name) => [name, subject as Subject] as const),
  ),
);
export const subjectTopicOf = (name: OperationName): Topic => `changed ${SUBJECT_OF.get(name) ?? "pool"}`;

/** The batch that a request names, itself or by one of its jobs. */
export function batchNamedBy({ batch, job }: { batch?: unknown; job?: unknown }): number | undefined {
  if (typeof job === "string") return parseTarget(job)?.batchId;
  return typeof batch === "number" ? batch : undefined;
}

const noNews = (): News => ({ topics: new Set(["clock"]), batches: new Map(), jobStates: new Map() });

export class NewsCollector {
  private news = noNews();
  /** Of the open batches that have changed since this was made. */
  private readonly statuses = new Map<number, string>();
  /** How often each user has changed group. A share is also written whenever its usage is. */
  private readonly moves = new Map<string, number>();

  /** Gives what there is, and starts afresh. */
  take(): News {
    const { news } = this;
    this.news = noNews();
    for (const batch of news.batches.values()) this.addTopicsOf(batch, news.topics);
    return news;
  }

  noteCommit(changes: Changes): void {
    const { topics, batches, jobStates } = this.news;
    for (const table of Object.keys(changes) as (keyof Changes)[])
      if (changes[table].length > 0) topics.add(`rows ${table}`);
    for (const batch of changes.batches) batches.set(batch.id, batch);
    for (const { batchId, index, status } of changes.jobs) {
      const states = jobStates.get(batchId) ?? new Map<number, JobState>();
      jobStates.set(batchId, states.set(index, status.state));
      topics.add(`job ${batchId}.${index}`).add(`progress ${batchId}`);
    }
    for (const { batchId, index, nodes } of changes.attempts) {
      topics.add(`job ${batchId}.${index}`);
      for (const { machine } of nodes) topics.add(`machine ${machine}`);
    }
    for (const { batchId, index, what } of changes.events)
      topics.add(index === null || what.kind === "safeguard" ? `status ${batchId}` : `job ${batchId}.${index}`);
    for (const { workflowId } of changes.nodes) topics.add(`progress ${workflowId}`);
    for (const { name } of changes.machines) topics.add(`machine ${name}`);
    for (const { user, formerGroups } of changes.shares) {
      if (formerGroups.length === (this.moves.get(user) ?? 0)) continue;
      this.moves.set(user, formerGroups.length);
      topics.add("access").add(`group of ${user}`);
    }
  }

  /** A request that changes something has been answered. Much of what they change is outside the engine's commits. */
  noteRequest(name: OperationName, input: { batch?: unknown; job?: unknown; run?: unknown }): void {
    const { topics } = this.news;
    const batch = batchNamedBy(input);
    topics.add(subjectTopicOf(name));
    if (batch !== undefined) topics.add(`status ${batch}`);
    if (typeof input.run === "number") topics.add(`run status ${input.run}`);
    if ((operations[name] as Operation).adminOnly) topics.add("changed by an admin");
    if (name === "setBatchTerms") topics.add("access");
  }

  noteAccount(user: string): void {
    this.news.topics.add(`account ${user}`).add("accounts");
  }

  private addTopicsOf(batch: BatchRecord, topics: Set<Topic>): void {
    const { id, owner, part, finishedAt } = batch;
    const run = runOfStageKey(batch.submissionKey);
    topics.add(`progress ${id}`);
    if (part) topics.add(`progress ${part.workflowId}`);
    if (run !== null) topics.add(`run progress ${run}`);

    const status = statusOf(batch);
    if (this.statuses.get(id) === status) return;
    if (finishedAt === null) this.statuses.set(id, status);
    else this.statuses.delete(id);
    topics.add(`status ${id}`).add(`batches of ${owner}`).add("batches");
    if (run !== null) topics.add(`run status ${run}`);
  }
}

function statusOf({ size, counts, rowless, currentRevision, latestRevision, memo, finishedAt }: BatchRecord): string {
  const states = JOB_STATES.filter((state) => counts[state] > 0);
  return JSON.stringify([size, states, rowless, currentRevision, latestRevision, memo.losing?.advice, finishedAt]);
}
