"use client";

import type { ReactNode } from "react";
import { useApi } from "@/lib/client/hooks";
import { formatSeconds, isOpen, noJobs } from "@/lib/model";
import type { Attempt, Job } from "@/lib/protocol";
import { Steering } from "../batches/steering";
import { TextLink } from "../kit/button";
import { Loaded, Notice, Problem } from "../kit/feedback";
import { Card, Code, Facts, PageHeader } from "../kit/layout";
import { JOB_LOOKS, StateLabel } from "../kit/state";
import { type Column, Table } from "../kit/table";
import { Time } from "../kit/time";
import { commandText } from "./command";
import { Outputs } from "./outputs";

const ATTEMPT_COLUMNS: Column<Attempt>[] = [
  { heading: "Attempt", cell: ({ number }) => number },
  { heading: "Machine", cell: ({ nodes }) => nodes.map(({ machine }) => machine).join(", ") },
  { heading: "Outcome", cell: ({ state, reason }) => reason ?? <span className="capitalize">{state}</span> },
  { heading: "Started", cell: ({ startedAt }) => <Time at={startedAt} />, numeric: true, minor: true },
  { heading: "Ended", cell: ({ endedAt }) => <Time at={endedAt} />, numeric: true, minor: true },
];

export function JobPage({ id }: { id: string }): ReactNode {
  const query = useApi("getJob", { job: id }, { everyMs: (job) => (!job || isOpen(job.state)) && 1_000 });
  return (
    <Loaded query={query}>
      {(job) => (
        <>
          <PageHeader
            title={`Job ${job.id}`}
            detail={
              <>
                Part of <TextLink href={`/batches/${job.batch}`}>{String(job.ad.JobBatchName)}</TextLink>
              </>
            }
          >
            <Steering target={{ job: job.id }} counts={{ ...noJobs(), [job.state]: 1 }} />
          </PageHeader>
          <Summary job={job} />
          {!isOpen(job.state) && job.exit && <Outputs job={job} />}
          {job.attempts.length > 0 && (
            <Card title="Attempts" flush>
              <Table label="Attempts" columns={ATTEMPT_COLUMNS} rows={job.attempts} keyOf={({ number }) => number} />
            </Card>
          )}
        </>
      )}
    </Loaded>
  );
}

function Summary({
  job: { state, reason, notices, machine, runSeconds, startedAt, command },
}: {
  job: Job;
}): ReactNode {
  const facts = {
    State: <StateLabel look={JOB_LOOKS[state]} />,
    Machine: machine ?? "None yet",
    Started: startedAt ? <Time at={startedAt} /> : "Not yet",
    "Run time": runSeconds === null ? "–" : formatSeconds(runSeconds),
  };
  return (
    <>
      {reason && (state === "failed" ? <Problem error={new Error(reason)} /> : <Notice>{reason}</Notice>)}
      {notices.map((notice) => (
        <Notice key={notice}>{notice}</Notice>
      ))}
      <Card>
        <Facts facts={facts} />
        <Code>{commandText(command)}</Code>
      </Card>
    </>
  );
}
