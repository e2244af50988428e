import { type ReactNode, useState } from "react";
import { TextField } from "@/components/kit/field";
import { outcomeOf } from "@/components/kit/outcome";
import { useUrlState } from "@/components/kit/url-state";
import { callsInList } from "@/lib/formats";
import { formatCount, type RevisionScope, type RevisionTarget } from "@/lib/model";
import type { Run, RunResults } from "./use-run";

type Kind = RevisionScope | "selection";

export interface Choice {
  kind: Kind;
  setKind: (kind: Kind) => void;
  list: string;
  setList: (list: string) => void;
  counts: Record<Kind, number>;
  /** Why the list cannot be read. */
  fault: string | undefined;
  target: RevisionTarget | undefined;
  count: number;
  /** A call that has gone wrong. */
  toTry: number | undefined;
}

export function useCallChoice({ calls }: Run, { counts: statuses, failures }: RunResults): Choice {
  const ticked = useUrlState("calls");
  const [kind, setKind] = useState<Kind>(ticked ? "selection" : "failed");
  const [list, setList] = useState(ticked?.replaceAll(",", ", ") ?? "");
  const selection = outcomeOf(() => callsInList(list, calls));
  const counts = {
    failed: statuses.failed + statuses.cancelled + statuses.held + statuses.queued,
    unfinished: calls - statuses.succeeded,
    selection: selection.value?.length ?? 0,
    all: calls,
  };
  const isList = kind === "selection";
  const wrong = failures.flatMap(({ indices }) => indices);
  return {
    kind,
    setKind,
    list,
    setList,
    counts,
    fault: selection.obstacle,
    target: isList ? selection.value : kind,
    count: counts[kind],
    toTry: wrong.find((index) => !isList || selection.value?.includes(index)),
  };
}

const KINDS: [Kind, label: string, hint: string][] = [
  ["failed", "The failed", "Also the calls that were cancelled, are held or have yet to begin."],
  ["unfinished", "The unfinished", "Those that are running start again too."],
  ["selection", "A selection", "Calls that you name."],
  ["all", "All", "Each keeps its result until it succeeds again."],
];

export function CallChoice({ choice: { kind, setKind, list, setList, counts, fault } }: { choice: Choice }): ReactNode {
  return (
    <fieldset className="space-y-1.5">
      <legend className="mb-1 font-medium">Which calls run</legend>
      {KINDS.map(([each, label, hint]) => (
        <label
          key={each}
          className="flex cursor-pointer items-center gap-3 rounded-md border border-line px-3 py-1.5 has-checked:border-accent"
        >
          <input
            type="radio"
            name="calls"
            className="size-4 shrink-0"
            checked={kind === each}
            onChange={() => setKind(each)}
          />
          <span className="grow">
            <span className="font-medium">{label}</span> <span className="block text-xs text-muted">{hint}</span>
          </span>
          <span className="text-muted">{formatCount(counts[each])}</span>
        </label>
      ))}
      {kind === "selection" && (
        <TextField
          label="Calls"
          placeholder="3, 7, 10-20"
          hint={fault}
          value={list}
          onChange={({ target }) => setList(target.value)}
        />
      )}
    </fieldset>
  );
}
