import { invalid, type NodeSpec, Refusal, someOf } from "@/lib/model";

export interface Draft {
  spec: NodeSpec;
  parents: Set<Draft>;
  category?: string;
}

/** Parents first, and otherwise as they were written. Refuses a cycle, and names it. */
export function inOrder(drafts: Draft[]): NodeSpec[] {
  const children = new Map(drafts.map((draft) => [draft, [] as Draft[]]));
  for (const draft of drafts) for (const parent of draft.parents) children.get(parent)?.push(draft);
  const waiting = new Map(drafts.map((draft) => [draft, draft.parents.size]));
  const sorted = drafts.filter(({ parents }) => parents.size === 0);
  for (const draft of sorted) {
    waiting.delete(draft);
    for (const child of children.get(draft) ?? []) {
      const left = (waiting.get(child) ?? 0) - 1;
      waiting.set(child, left);
      if (left === 0) sorted.push(child);
    }
  }
  if (waiting.size > 0) throw cycleAmong(new Set(waiting.keys()));
  const positions = new Map(sorted.map((draft, position) => [draft, position]));
  return sorted.map(({ spec, parents }) => ({
    ...spec,
    parents: [...parents].map((parent) => positions.get(parent) ?? 0),
  }));
}

/** Each of these has a parent among them, so going from child to parent must come round. */
function cycleAmong(stuck: Set<Draft>): Refusal {
  const trail = new Set<Draft>();
  let [draft] = stuck;
  while (draft && !trail.has(draft)) {
    trail.add(draft);
    draft = [...draft.parents].find((parent) => stuck.has(parent));
  }
  const walked = [...trail];
  const cycle = [...walked.slice(draft && walked.indexOf(draft)), ...(draft ? [draft] : [])].reverse();
  return invalid(
    `these nodes wait for each other in a cycle: ${someOf(
      cycle.map(({ spec }) => spec.name),
      50,
      " -> ",
    )}`,
    draft?.spec.at,
  );
}
