"use client";

import { Download } from "lucide-react";
import { type ReactNode, useState } from "react";
import { api, useApi } from "@/lib/client/hooks";
import { countOf, formatCount, formatSeconds, type JobCounts, type JobState, openJobsIn } from "@/lib/model";
import type { Batch } from "@/lib/protocol";
import { JobTable } from "../jobs/job-table";
import { Why } from "../jobs/why";
import { LinkButton } from "../kit/button";
import { Loaded } from "../kit/feedback";
import { Card, PageHeader } from "../kit/layout";
import { CountsBar, JOB_LOOKS, StateLabel, statesIn } from "../kit/state";
import { Time } from "../kit/time";
import { Steering } from "./steering";

export function BatchPage({ id }: { id: number }): ReactNode {
  const query = useApi("getBatch", { batch: id }, { everyMs: (batch) => !batch?.finishedAt && 1_000 });
  return <Loaded query={query}>{(batch) => <LoadedBatch batch={batch} />}</Loaded>;
}

function LoadedBatch({ batch }: { batch: Batch }): ReactNode {
  const { id, name, owner, counts, submittedAt } = batch;
  const [filter, setFilter] = useState<JobState>();
  return (
    <>
      <PageHeader
        title={name}
        detail={
          <>
            {batch.kind === "workflow" ? "Workflow" : "Batch"} {id} · {owner} · <Time at={submittedAt} />
          </>
        }
      >
        <Steering target={{ batch: id }} counts={counts} />
        {counts.succeeded + counts.failed > 0 && (
          <LinkButton download href={api.urlOf("downloadArchive", { batch: id })} tone="primary" icon={Download}>
            {batch.finishedAt ? "Download results" : "Download results so far"}
          </LinkButton>
        )}
      </PageHeader>
      {counts.queued > 0 && counts.active === 0 && <Why target={{ batch: id }} />}
      <Card>
        <p role="status" className="text-base font-medium">
          {headlineOf(batch)}
        </p>
        <CountsBar counts={counts} />
        <Filters counts={counts} chosen={filter} onChoose={setFilter} />
      </Card>
      <Card flush>
        <JobTable key={filter} batch={batch} state={filter} />
      </Card>
    </>
  );
}

function headlineOf({ kind, size, counts, submittedAt, finishedAt }: Batch): string {
  const took = finishedAt ? ` in ${formatSeconds((Date.parse(finishedAt) - Date.parse(submittedAt)) / 1000)}` : "";
  const noun = kind === "workflow" ? "node" : "job";
  if (counts.succeeded === size) return `${size === 1 ? `The ${noun}` : `All ${countOf(size, noun)}`} succeeded${took}`;
  return `${formatCount(size - openJobsIn(counts))} of ${countOf(size, noun)} finished${took}`;
}

function Filters({
  counts,
  chosen,
  onChoose,
}: {
  counts: JobCounts;
  chosen: JobState | undefined;
  onChoose: (state?: JobState) => void;
}): ReactNode {
  // The chosen state stays even when it empties, or there would be no way to unchoose it.
  const states = statesIn(chosen ? { ...counts, [chosen]: 1 } : counts);
  return (
    <div role="group" aria-label="Show only" className="flex flex-wrap gap-2">
      {states.map((state) => (
        <button
          key={state}
          type="button"
          aria-pressed={state === chosen}
          onClick={() => onChoose(state === chosen ? undefined : state)}
          className="flex h-8 cursor-pointer items-center gap-2 rounded-full border border-line px-3 hover:bg-sunken aria-pressed:border-accent aria-pressed:bg-sunken"
        >
          <StateLabel look={JOB_LOOKS[state]} /> {formatCount(counts[state])}
        </button>
      ))}
    </div>
  );
}
