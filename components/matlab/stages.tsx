import type { ReactNode } from "react";
import { stateOfBatch } from "@/components/batches/batch-state";
import { Steering } from "@/components/batches/steering";
import { Why } from "@/components/jobs/why";
import { TextLink } from "@/components/kit/button";
import { Notice, Problem } from "@/components/kit/feedback";
import { Card } from "@/components/kit/layout";
import { CountsBar, JOB_LOOKS, StateLabel } from "@/components/kit/state";
import { useApi } from "@/lib/client/hooks";
import { describeCalls } from "@/lib/formats";
import { describeCounts, type JobCounts, openJobsIn } from "@/lib/model";
import type { Batch } from "@/lib/protocol";
import { asJobCounts } from "./call-looks";
import { type Run, type RunResults, useBatch } from "./use-run";

export function Stages({
  run: { batches, rounds },
  results,
}: {
  run: Run;
  results: RunResults | undefined;
}): ReactNode {
  const counts = results && asJobCounts(results.counts);
  return (
    <Card flush>
      <ul aria-label="Stages" className="divide-y divide-line">
        {batches.compile !== undefined && <Stage label="Compiling" id={batches.compile} />}
        {batches.trial !== undefined && <Stage label="Trial" id={batches.trial} isTrial />}
        {batches.calls !== undefined && counts && (
          <li className="space-y-2 px-4 py-2.5">
            <StageLine label="Calls" id={batches.calls} counts={counts}>
              <span className="text-muted">{describeCounts(counts)}</span>
            </StageLine>
            {rounds.map(
              (round) => round.batch !== null && <OpenRound key={round.batch} id={round.batch} round={round} />,
            )}
          </li>
        )}
        {batches.collate !== undefined && <Stage label="Collating" id={batches.collate} />}
      </ul>
    </Card>
  );
}

function StageLine({
  label,
  id,
  counts,
  children,
}: {
  label: string;
  id: number;
  counts: JobCounts;
  children: ReactNode;
}): ReactNode {
  return (
    <div className="flex min-h-8 flex-wrap items-center gap-x-4 gap-y-2">
      <span className="w-20">
        <TextLink href={`/batches/${id}`}>{label}</TextLink>
      </span>
      <span className="w-24">
        <StateLabel look={JOB_LOOKS[stateOfBatch(counts)]} />
      </span>
      <div className="min-w-24 flex-1">
        <CountsBar counts={counts} />
      </div>
      {children}
    </div>
  );
}

function WhyWaiting({ batch: { id, counts } }: { batch: Batch }): ReactNode {
  return counts.active === 0 && counts.queued + counts.held > 0 && <Why target={{ batch: id }} quiet />;
}

function Stage({ label, id, isTrial }: { label: string; id: number; isTrial?: boolean }): ReactNode {
  const batch = useBatch(id);
  if (!batch) return null;
  const { counts } = batch;
  return (
    <li className="space-y-2 px-4 py-2.5">
      <StageLine label={label} id={id} counts={counts}>
        {(!isTrial || !batch.finishedAt) && <Steering noun="these jobs" targets={[{ batch: id, counts }]} />}
      </StageLine>
      <WhyWaiting batch={batch} />
      {!isTrial && counts.failed > 0 && <CommonestFailure batch={batch} />}
    </li>
  );
}

/** A batch of calls is steered here while it has unfinished jobs. What runs again is chosen by call, further down. */
function OpenRound({ id, round }: { id: number; round: Run["rounds"][number] }): ReactNode {
  const batch = useBatch(id);
  if (!batch || openJobsIn(batch.counts) === 0) return null;
  const { counts } = batch;
  return (
    <>
      {round.cause === "alone" && (
        <Notice>
          {describeCalls(round.indices, round.calls)} took much more time or memory than the others, and got{" "}
          {round.calls === 1 ? "a job of its own" : "a job each"}. If the code is stuck, cancel or correct it.
        </Notice>
      )}
      <div className="flex flex-wrap items-center gap-2">
        <span className="grow text-muted">
          Jobs of <TextLink href={`/batches/${id}`}>batch {id}</TextLink>: {describeCounts(counts)}
        </span>
        <Steering noun="these jobs" targets={[{ batch: id, counts: { ...counts, failed: 0, cancelled: 0 } }]} />
      </div>
      <WhyWaiting batch={batch} />
    </>
  );
}

function CommonestFailure({ batch }: { batch: Batch }): ReactNode {
  const example = useApi("listCauses", { batch: batch.id }, { revision: 0 }).data?.causes[0]?.example;
  const text = example?.errorLine ?? example?.reason;
  return text && <Problem error={new Error(text)} />;
}
