import type { ReactNode } from "react";
import { Chip } from "@/components/kit/filters";
import { Card } from "@/components/kit/layout";
import { CountsBar, JOB_LOOKS, StateLabel, statesIn } from "@/components/kit/state";
import { setUrlState, useUrlState } from "@/components/kit/url-state";
import { countOf, formatCount, formatSeconds, JOB_STATES, openJobsIn } from "@/lib/model";
import type { Batch } from "@/lib/protocol";

function headlineOf({ kind, size, counts, submittedAt, finishedAt, dormantSeconds }: Batch): string {
  const seconds = finishedAt && (Date.parse(finishedAt) - Date.parse(submittedAt)) / 1000 - dormantSeconds;
  const took = typeof seconds === "number" ? ` in ${formatSeconds(Math.max(seconds, 0))}` : "";
  const noun = kind === "workflow" ? "node" : "job";
  if (counts.succeeded === size) return `${size === 1 ? `The ${noun}` : `All ${countOf(size, noun)}`} succeeded${took}`;
  return `${formatCount(size - openJobsIn(counts))} of ${countOf(size, noun)} finished${took}`;
}

/** The headline and the bar, with a filter for each state. */
export function Progress({ batch, children }: { batch: Batch; children?: ReactNode }): ReactNode {
  const { counts } = batch;
  const chosen = useUrlState("state", JOB_STATES);
  // The chosen state stays even when it empties, or there would be no way to unchoose it.
  const states = statesIn(chosen ? { ...counts, [chosen]: 1 } : counts);
  return (
    <Card>
      <div className="flex flex-wrap items-center justify-between gap-3">
        <p role="status" className="text-base font-medium">
          {headlineOf(batch)}
        </p>
        <div role="group" aria-label="Show only" className="flex flex-wrap gap-1.5">
          {states.map((state) => (
            <Chip
              key={state}
              aria-pressed={state === chosen}
              onClick={() => setUrlState({ state: state === chosen ? undefined : state, from: undefined })}
            >
              <StateLabel look={JOB_LOOKS[state]} />
              {formatCount(counts[state])}
            </Chip>
          ))}
        </div>
      </div>
      <CountsBar counts={counts} />
      {children}
    </Card>
  );
}
