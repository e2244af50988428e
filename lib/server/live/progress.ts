// Jobs start and end all the time. These carry a reply forward from the commits alone, which saves a query for each page.

import type { JobState } from "@/lib/model";
import type { Batch, ReplyOf } from "@/lib/protocol";
import { progressOf } from "../use-cases/batches";
import type { News } from "./news";

type Stretches = ReplyOf<"mapJobs">["stretches"];

/** Each of these gives back the same object if the news does not concern it. */
export function advanceBatch(batch: Batch, { batches }: News): Batch {
  const record = batches.get(batch.id);
  return record ? { ...batch, ...progressOf(record) } : batch;
}

export function advanceList(list: ReplyOf<"listBatches">, news: News): ReplyOf<"listBatches"> {
  if (!list.batches.some(({ id }) => news.batches.has(id))) return list;
  return { ...list, batches: list.batches.map((batch) => advanceBatch(batch, news)) };
}

/** For the map of a whole batch, whose stretches are in order and leave no job out. */
export function withStates(stretches: Stretches, states: Map<number, JobState>): Stretches {
  const changed = [...states].sort(([one], [other]) => other - one);
  const result: Stretches = [];
  const add = (state: JobState, from: number, to: number): void => {
    const last = result.at(-1);
    if (from >= to) return;
    if (last?.[0] === state) last[2] = to;
    else result.push([state, from, to]);
  };
  for (const [state, start, end] of stretches) {
    let from = start;
    for (let next = changed.at(-1); next && next[0] < end; next = changed.at(-1)) {
      const [index, newState] = next;
      changed.pop();
      add(state, from, index);
      add(newState, index, index + 1);
      from = index + 1;
    }
    add(state, from, end);
  }
  return result;
}
