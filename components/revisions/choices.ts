import { api } from "@/lib/client/hooks";
import { countOf, type JobCounts, LIMITS, openJobsIn, RangeSet, type RevisionTarget } from "@/lib/model";
import type { Batch } from "@/lib/protocol";
import type { RunChoice } from "./review-dialog";

/** A job or a node that has failed. */
export interface Example {
  index: number;
  name: string;
}

export async function exampleIn({ id, kind, counts }: Batch): Promise<Example | undefined> {
  const state = (["failed", "held", "cancelled"] as const).find((each) => counts[each] > 0);
  if (!state) return undefined;
  if (kind === "workflow") {
    const [node] = (await api.call("listNodes", { batch: id, state, limit: 1 })).nodes;
    return node && { index: node.number, name: `node ${node.name}` };
  }
  const [job] = (await api.call("listJobs", { batch: id, states: state, limit: 1 })).jobs;
  return job && { index: job.index, name: `job ${job.id}` };
}

export const nounOf = ({ kind }: Batch): string => (kind === "workflow" ? "node" : "job");

export function describeFailed({ failed, cancelled, held, queued, blocked }: JobCounts, noun: string): string {
  const parts = [
    failed + cancelled > 0 &&
      `${countOf(failed + cancelled, `${noun} that failed or was cancelled runs`, `${noun}s that failed or were cancelled run`)} again.`,
    held > 0 && "Those that are held for a fault are released.",
    queued + blocked > 0 &&
      `${countOf(queued + blocked, `waiting ${noun} takes`, `waiting ${noun}s take`)} the correction.`,
  ];
  return parts.filter(Boolean).join(" ");
}

/** Only those that would run something, the likeliest first. */
export function choicesFor(
  batch: Batch,
  selected: number[],
  example: Example | undefined,
): RunChoice<RevisionTarget>[] {
  const { id, kind, size, counts } = batch;
  const noun = nounOf(batch);
  const others =
    kind === "workflow" ? "Nodes that have yet to start get the revision too." : "The others stay as they are.";
  const replaced = "A finished result stays until its job has succeeded again.";
  const choices = [
    selected.length > 0 && {
      target: selected,
      label:
        selected.length === 1 && kind === "jobs"
          ? `Job ${id}.${selected[0]}`
          : `The ${countOf(selected.length, `selected ${noun}`)}`,
      hint:
        kind === "workflow"
          ? `${others} What came after a node that had succeeded runs again too.`
          : `${others} ${replaced}`,
    },
    counts.succeeded + counts.active < size && {
      target: "failed" as const,
      label: counts.failed + counts.cancelled + counts.held > 0 ? `The failed ${noun}s` : `The waiting ${noun}s`,
      hint: describeFailed(counts, noun),
    },
    example && size > 1 && { target: [example.index], label: `Only ${example.name}, as a trial`, hint: others },
    openJobsIn(counts) > 0 && {
      target: "unfinished" as const,
      label: `The ${countOf(size - counts.succeeded, `unfinished ${noun}`)}`,
      hint: "In addition, those that are running start again, and all that are held are released.",
    },
    counts.succeeded > 0 && {
      target: "all" as const,
      label: size === 1 ? `The ${noun}` : `All ${countOf(size, noun)}`,
      hint: replaced,
    },
  ];
  return choices.flatMap((choice) => choice || []);
}

/** The selection goes after a #, which is not sent to the portal, and so may be of any length. */
export function revisePage(batch: number, indices: number[] = []): string {
  const set = new RangeSet();
  for (const index of indices) set.add(index, index + 1);
  const ranges = set.ranges().map(({ from, to }) => (to === from + 1 ? from : `${from}-${to - 1}`));
  return `/batches/${batch}/revise${ranges.length > 0 ? `#${ranges.join()}` : ""}`;
}

export function selectionIn(hash: string, size: number): number[] {
  const indices = new Set<number>();
  for (const [, from = "", to = from] of hash.matchAll(/(\d+)(?:-(\d+))?/g))
    for (
      let index = Number(from);
      index <= Number(to) && index < size && indices.size < LIMITS.variationsPerBatch;
      index++
    )
      indices.add(index);
  return [...indices];
}
