"use client";

import { Plus } from "lucide-react";
import type { ReactNode } from "react";
import { useApi } from "@/lib/client/hooks";
import { formatCount, openJobsIn } from "@/lib/model";
import type { Batch } from "@/lib/protocol";
import { LinkButton, TextLink } from "../kit/button";
import { Loaded } from "../kit/feedback";
import { Card, PageHeader } from "../kit/layout";
import { Pager, usePages } from "../kit/pager";
import { CountsBar, JOB_LOOKS, StateLabel } from "../kit/state";
import { type Column, Table } from "../kit/table";
import { Time } from "../kit/time";
import { useIsAdmin } from "../shell/shell";
import { stateOfBatch } from "./batch-state";
import { FirstBatch } from "./first-batch";

const COLUMNS: Column<Batch>[] = [
  {
    heading: "Batch",
    cell: ({ id, name }) => (
      <span className="flex gap-3 wrap-anywhere">
        <span className="shrink-0 text-muted">{id}</span>
        <TextLink href={`/batches/${id}`}>{name}</TextLink>
      </span>
    ),
  },
  { heading: "User", cell: ({ owner }) => owner, minor: true },
  { heading: "State", cell: ({ counts }) => <StateLabel look={JOB_LOOKS[stateOfBatch(counts)]} /> },
  {
    heading: "Progress",
    cell: ({ counts }) => (
      <div className="w-48">
        <CountsBar counts={counts} />
      </div>
    ),
    minor: true,
  },
  {
    heading: "Finished",
    cell: ({ size, counts }) => `${formatCount(size - openJobsIn(counts))} / ${formatCount(size)}`,
    numeric: true,
  },
  { heading: "Submitted", cell: ({ submittedAt }) => <Time at={submittedAt} />, numeric: true, minor: true },
];

export function BatchList(): ReactNode {
  const isAdmin = useIsAdmin();
  const pages = usePages<number>();
  const query = useApi("listBatches", { before: pages.key, limit: 50 }, { everyMs: () => 2_000 });
  const columns = COLUMNS.filter(({ heading }) => isAdmin || heading !== "User");
  return (
    <>
      <PageHeader title="Batches">
        <LinkButton href="/submit" tone="primary" icon={Plus}>
          New batch
        </LinkButton>
      </PageHeader>
      <Card flush>
        <Loaded query={query}>
          {({ batches, next }) =>
            batches.length === 0 ? (
              <FirstBatch />
            ) : (
              <>
                <Table label="Batches" columns={columns} rows={batches} keyOf={({ id }) => id} />
                <Pager pages={pages} next={next} />
              </>
            )
          }
        </Loaded>
      </Card>
    </>
  );
}
