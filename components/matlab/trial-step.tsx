import { FlaskConical } from "lucide-react";
import type { ReactNode } from "react";
import { Stream } from "@/components/jobs/stream";
import { Why } from "@/components/jobs/why";
import { Button, TextLink } from "@/components/kit/button";
import { Notice, Problem } from "@/components/kit/feedback";
import { Card, Code, Facts } from "@/components/kit/layout";
import { JOB_LOOKS, StateLabel } from "@/components/kit/state";
import { useApi } from "@/lib/client/hooks";
import { formatBytes, formatSeconds, type MatlabSettings } from "@/lib/model";
import type { Run, RunResults } from "./use-run";
import type { Trial } from "./use-trial";

interface Props {
  trial: Trial;
  /** Absent while the wizard is unfinished. */
  settings: MatlabSettings | undefined;
  children: ReactNode;
}

export function TrialStep({ trial, settings, children }: Props): ReactNode {
  const peakMiB = trial.run?.trial?.peakMemoryMiB ?? 0;
  const asksTooLittle = trial.memoryMiB === undefined && settings !== undefined && settings.needs.memoryMiB < peakMiB;
  return (
    <Card
      title="4. Trial"
      aside={
        <Button icon={FlaskConical} disabled={!settings || trial.isStarting} onClick={trial.start}>
          Try the first call
        </Button>
      }
    >
      {trial.run ? (
        <TrialOutcome run={trial.run} />
      ) : (
        <p className="text-muted">
          {trial.isOutdated
            ? "The first call has changed since it was tried. Try it again."
            : "One call shows whether the code runs here. It also sets the memory and the number of calls for each job, unless you have typed your own."}
        </p>
      )}
      {asksTooLittle && <Notice>The call took more memory than you ask for.</Notice>}
      <Problem error={trial.error} />
      {children}
    </Card>
  );
}

function TrialOutcome({ run }: { run: Run }): ReactNode {
  const batch = run.batches.trial ?? run.batches.compile;
  return (
    <>
      {run.fault && <Problem error={new Error(run.fault)} />}
      {run.trial && (
        <Facts
          facts={{
            "One call took": run.trial.callSeconds < 0.1 ? "Under 0.1 s" : formatSeconds(run.trial.callSeconds),
            "Peak memory":
              run.trial.peakMemoryMiB === null ? "Too brief to see" : formatBytes(run.trial.peakMemoryMiB * 1024 ** 2),
          }}
        />
      )}
      {batch !== undefined && (
        <TrialJob
          key={batch}
          id={`${batch}.0`}
          doing={run.batches.trial === undefined ? "Compiling" : "The first call"}
        />
      )}
      {run.trial && <TrialValues id={run.id} />}
    </>
  );
}

export function TrialJob({ id, doing }: { id: string; doing: string }): ReactNode {
  const job = useApi("getJob", { job: id }).data;
  if (!job) return null;
  return (
    <>
      <div className="flex items-center gap-3">
        <TextLink href={`/jobs/${id}`} target="_blank">
          {doing}
        </TextLink>
        <StateLabel look={JOB_LOOKS[job.state]} />
      </div>
      {job.state === "queued" && <Why target={{ job: id }} quiet />}
      {job.reason && <Problem error={new Error(job.errorLine ?? job.reason)} />}
      {job.starts > 0 && (
        <>
          <Stream job={job} stream="stdout" />
          <Stream job={job} stream="stderr" />
        </>
      )}
    </>
  );
}

function TrialValues({ id }: { id: number }): ReactNode {
  const results = useApi("getMatlabResults", { run: id }).data;
  return results && <FirstOutputs results={results} />;
}

/** The outputs in the first row. */
export function FirstOutputs({ results: { columns, rows, withoutColumn } }: { results: RunResults }): ReactNode {
  const lines = columns.flatMap(({ name, isOutput }, at) => (isOutput ? `${name} = ${rows[0]?.[at]}` : []));
  for (const { name, reason } of withoutColumn) lines.push(`${name} is only in results.mat (${reason})`);
  return lines.length > 0 && <Code>{lines.join("\n")}</Code>;
}
