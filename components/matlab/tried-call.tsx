import type { ReactNode } from "react";
import { Why } from "@/components/jobs/why";
import { TextLink } from "@/components/kit/button";
import { Problem } from "@/components/kit/feedback";
import { useApi } from "@/lib/client/hooks";
import { CallStatusLabel } from "./call-looks";
import { statusOf } from "./results-table";
import { FirstOutputs, TrialJob } from "./trial-step";
import type { Run } from "./use-run";

/** How a correction fares on one call. If it succeeds, that is the call's result. */
export function TriedCall({ run, index }: { run: Run; index: number }): ReactNode {
  const batch = run.rounds.findLast(({ cause }) => cause === "rerun")?.batch;
  const results = useApi("getMatlabResults", { run: run.id, index }, { revision: batch ?? 0 }).data;
  const [row] = results?.rows ?? [];
  if (!results || !row) return null;
  const status = statusOf(row);
  const { compile } = run.batches;
  return (
    <div role="group" aria-label="The call that was tried" className="space-y-2 rounded-md border border-line p-3">
      <div className="flex items-center gap-3">
        {batch ? (
          <TextLink href={`/jobs/${batch}.0`} target="_blank">
            Call {index}
          </TextLink>
        ) : (
          `Call ${index}`
        )}
        <CallStatusLabel status={status} />
      </div>
      {batch === null && compile !== undefined && <TrialJob id={`${compile}.0`} doing="Compiling" />}
      {batch && status === "queued" && <Why target={{ batch }} quiet />}
      {row.at(-2) && <Problem error={new Error(String(row.at(-2)))} />}
      {status === "succeeded" && <FirstOutputs results={results} />}
    </div>
  );
}
