import type { ReactNode } from "react";
import { useApi, useNow } from "@/lib/client/hooks";
import { type Moment, storyOf } from "@/lib/client/story";
import type { Attempt, Job } from "@/lib/protocol";
import { Card } from "../kit/layout";
import { type Column, Table } from "../kit/table";
import { Time } from "../kit/time";
import { Snapshots } from "./snapshots";
import { Timeline } from "./timeline";

const COLUMNS: Column<Moment>[] = [
  {
    heading: "When",
    cell: ({ at }) => (
      <span className="text-muted">
        <Time at={at} />
      </span>
    ),
  },
  { heading: "What", cell: ({ text }) => <span className="wrap-anywhere">{text}</span>, wide: true },
];

export function JobHistory({ job }: { job: Job & { attempts: Attempt[] } }): ReactNode {
  const now = useNow(job.state === "active");
  const query = useApi("listEvents", { batch: job.batch, index: job.index, limit: 1_000 }, { revision: job.changedAt });
  const story = storyOf(job.attempts, query.data?.events ?? []);
  if (story.length + job.attempts.length === 0) return null;
  return (
    <>
      <Snapshots job={job} events={query.data?.events ?? []} />
      <Card title="History" flush>
        {job.attempts.length > 0 && (
          <div className="border-b border-line">
            <Timeline attempts={job.attempts} now={now} />
          </div>
        )}
        <Table label="History" columns={COLUMNS} rows={story} keyOf={({ at, text }) => at + text} />
      </Card>
    </>
  );
}
