import type { ReactNode } from "react";
import { useApi } from "@/lib/client/hooks";
import { formatSeconds, type JobState } from "@/lib/model";
import type { Batch, Job } from "@/lib/protocol";
import { TextLink } from "../kit/button";
import { Empty, Loaded } from "../kit/feedback";
import { Pager, usePages } from "../kit/pager";
import { JOB_LOOKS, StateLabel } from "../kit/state";
import { type Column, Table } from "../kit/table";
import { commandText } from "./command";

const COLUMNS: Column<Job>[] = [
  { heading: "Job", cell: ({ id }) => <TextLink href={`/jobs/${id}`}>{id}</TextLink> },
  {
    heading: "State",
    cell: ({ state, reason }) => (
      <>
        <StateLabel look={JOB_LOOKS[state]} />
        {reason && <span className="line-clamp-2 max-w-sm text-xs text-muted wrap-anywhere">{reason}</span>}
      </>
    ),
  },
  {
    heading: "Command",
    cell: ({ command }) => <code className="block max-w-md truncate font-mono text-xs">{commandText(command)}</code>,
    minor: true,
  },
  { heading: "Machine", cell: ({ machine }) => machine, minor: true },
  { heading: "Run time", cell: ({ runSeconds }) => runSeconds !== null && formatSeconds(runSeconds), numeric: true },
];

export function JobTable({ batch, state }: { batch: Batch; state: JobState | undefined }): ReactNode {
  const pages = usePages<string>();
  const query = useApi(
    "listJobs",
    { batch: batch.id, states: state, after: pages.key, limit: 50 },
    { revision: batch.revision },
  );
  return (
    <Loaded query={query}>
      {({ jobs, next }) => (
        <>
          {jobs.length === 0 ? (
            <Empty title="No more jobs are in this state." />
          ) : (
            <Table label="Jobs" columns={COLUMNS} rows={jobs} keyOf={({ id }) => id} />
          )}
          <Pager pages={pages} next={next} />
        </>
      )}
    </Loaded>
  );
}
