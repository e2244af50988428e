"use client";

import type { ReactNode } from "react";
import { useApi } from "@/lib/client/hooks";
import { formatSeconds, isOpen, noJobs } from "@/lib/model";
import type { Job } from "@/lib/protocol";
import { Steering } from "../batches/steering";
import { TextLink } from "../kit/button";
import { Loaded, Notice, Problem } from "../kit/feedback";
import { Card, Code, Facts, PageHeader } from "../kit/layout";
import { JOB_LOOKS, StateLabel } from "../kit/state";
import { Time } from "../kit/time";
import { commandText } from "./command";
import { JobHistory } from "./history";
import { Outputs } from "./outputs";
import { Why } from "./why";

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
          {job.state === "queued" && <Why target={{ job: job.id }} />}
          <Summary job={job} />
          {!isOpen(job.state) && job.exit && <Outputs job={job} />}
          <JobHistory job={job} />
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
