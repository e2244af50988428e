import type { ReactNode } from "react";
import { useApi } from "@/lib/client/hooks";
import { type Moment, storyOf } from "@/lib/client/story";
import type { Attempt, Job } from "@/lib/protocol";
import { Card } from "../kit/layout";
import { type Column, Table } from "../kit/table";
import { Time } from "../kit/time";

const COLUMNS: Column<Moment>[] = [
  { heading: "When", cell: ({ at }) => <Time at={at} /> },
  { heading: "What", cell: ({ text }) => <span className="wrap-anywhere">{text}</span> },
];

export function JobHistory({ job }: { job: Job & { attempts: Attempt[] } }): ReactNode {
  const query = useApi(
    "listEvents",
    { batch: job.batch, index: job.index, limit: 1_000 },
    { revision: job.changedAt, everyMs: () => job.state === "active" && 5_000 },
  );
  const story = storyOf(job.attempts, query.data?.events ?? []);
  if (story.length === 0) return null;
  return (
    <Card title="History" flush>
      <Table label="History" columns={COLUMNS} rows={story} keyOf={({ at, text }) => at + text} />
    </Card>
  );
}
