"use client";

import type { ReactNode } from "react";
import { OnlyWith, WithAccess } from "@/components/batches/access";
import { Steering } from "@/components/batches/steering";
import { TextLink } from "@/components/kit/button";
import { Loaded, Notice, Problem } from "@/components/kit/feedback";
import { Card, Code, Facts, PageHeader } from "@/components/kit/layout";
import { JOB_LOOKS, StateLabel } from "@/components/kit/state";
import { machinePage } from "@/components/pool/overview";
import { CorrectLink } from "@/components/revisions/correct-link";
import { useIsAdmin, useUserName } from "@/components/shell/signed-in";
import { useApi } from "@/lib/client/hooks";
import { countOf, formatBytes, formatCount, formatSeconds, noJobs, PARALLEL_UNIVERSE } from "@/lib/model";
import type { ReplyOf } from "@/lib/protocol";
import { AttemptOutput } from "./attempt-output";
import { commandText } from "./command";
import { Debugging } from "./debugging";
import { JobHistory } from "./history";
import { Nodes } from "./nodes";
import { RunningFiles } from "./running-files";
import { lookOfAttempt } from "./timeline";
import { Why } from "./why";

export function JobPage({ id }: { id: string }): ReactNode {
  const query = useApi("getJob", { job: id });
  const user = useUserName();
  return (
    <Loaded query={query}>
      {(job) => (
        <WithAccess batch={job.batch} owner={String(job.ad.Owner)}>
          <PageHeader
            title={`Job ${job.id}`}
            detail={
              <>
                Part of <TextLink href={`/batches/${job.batch}`}>{String(job.ad.JobBatchName)}</TextLink>
              </>
            }
          >
            <Steering
              noun="the job"
              targets={[
                {
                  batch: job.batch,
                  indices: [job.index],
                  counts: { ...noJobs(), [job.state]: 1 },
                  isPart: "DAGManJobId" in job.ad,
                },
              ]}
            />
            <CorrectLink batch={job.batch} owner={job.ad.Owner} indices={[job.index]} />
          </PageHeader>
          {(job.state === "queued" || job.attempts.at(-1)?.state === "frozen") && <Why target={{ job: job.id }} />}
          <Summary job={job} />
          {job.state !== "queued" && job.ad.JobUniverse === PARALLEL_UNIVERSE && (
            <Nodes attempt={job.attempts.at(-1)} />
          )}
          {job.starts > 0 && <AttemptOutput job={job} />}
          {job.state === "active" && (
            <OnlyWith access="own">
              <RunningFiles job={job.id} />
            </OnlyWith>
          )}
          {job.ad.Owner === user && <Debugging job={job} />}
          <JobHistory job={job} />
        </WithAccess>
      )}
    </Loaded>
  );
}

function Summary({ job }: { job: ReplyOf<"getJob"> }): ReactNode {
  const { state, reason, errorLine, notices, machine, runSeconds, peakMemoryMiB, command, ad } = job;
  const isAdmin = useIsAdmin();
  const memory = (mebibytes: unknown): string | undefined =>
    typeof mebibytes === "number" ? formatBytes(mebibytes * 1024 ** 2) : undefined;
  const each = [typeof ad.RequestCpus === "number" && countOf(ad.RequestCpus, "core"), memory(ad.RequestMemory)]
    .filter(Boolean)
    .join(", ");
  const gang =
    (typeof ad.RequestRanks === "number" && countOf(ad.RequestRanks, "rank")) ||
    (typeof ad.MinHosts === "number" && countOf(ad.MinHosts, "node"));
  const machines = new Set(job.attempts.at(-1)?.nodes.map((node) => node.machine));
  const live = job.attempts.find(({ endedAt }) => endedAt === null);
  const facts = {
    State: <StateLabel look={live ? lookOfAttempt(live) : JOB_LOOKS[state]} />,
    Machine: (
      <>
        {machine && isAdmin ? <TextLink href={machinePage(machine)}>{machine}</TextLink> : (machine ?? "None yet")}
        {machine && machines.size > 1 && ` and ${formatCount(machines.size - 1)} more`}
      </>
    ),
    "Run time": runSeconds === null ? "–" : formatSeconds(runSeconds),
    "Peak memory": memory(peakMemoryMiB) ?? "–",
    "Asks for": gang ? `${gang} of ${each}` : each,
    Priority: String(ad.JobPrio),
    Revision: String(job.revision),
    ...(typeof ad.GleanerDataSets === "string" && { "Data sets": ad.GleanerDataSets.replaceAll(",", ", ") }),
  };
  return (
    <>
      {reason &&
        (state === "failed" ? (
          <Problem error={new Error([reason, errorLine].filter(Boolean).join("\n"))} />
        ) : (
          <Notice>{reason}</Notice>
        ))}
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
