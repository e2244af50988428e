"use client";

import { Copy, Plus, SquareFunction } from "lucide-react";
import type { ReactNode } from "react";
import { OnlyWith, SharedBy, WithAccess } from "@/components/batches/access";
import { LinkButton, TextLink } from "@/components/kit/button";
import { Empty, Loaded } from "@/components/kit/feedback";
import { Badge, Card, PageHeader } from "@/components/kit/layout";
import { OlderPager } from "@/components/kit/pager";
import { JOB_LOOKS, StateLabel } from "@/components/kit/state";
import { type Column, Table } from "@/components/kit/table";
import { Time } from "@/components/kit/time";
import { useUrlState } from "@/components/kit/url-state";
import { useIsAdmin } from "@/components/shell/signed-in";
import { useApi } from "@/lib/client/hooks";
import { describeCounts, isOpen } from "@/lib/model";
import type { ReplyOf } from "@/lib/protocol";
import { asJobCounts } from "./call-looks";
import { nameOfTarget } from "./runtime-step";

const COLUMNS: Column<ReplyOf<"listMatlabRuns">["runs"][number]>[] = [
  {
    heading: "Run",
    cell: ({ id, name, owner, revision }) => (
      <span className="flex gap-3 wrap-anywhere">
        <span className="shrink-0 text-muted">{id}</span>
        <span className="flex flex-wrap gap-x-3">
          <TextLink href={`/matlab/${id}`}>{name}</TextLink>
          <SharedBy owner={owner} />
          {revision > 1 && <Badge>Revision {revision}</Badge>}
        </span>
      </span>
    ),
  },
  { heading: "User", cell: ({ owner }) => owner, minor: true },
  { heading: "State", cell: ({ state }) => <StateLabel look={JOB_LOOKS[state]} /> },
  {
    heading: "Calls",
    cell: ({ state, callCounts }) => callCounts && !isOpen(state) && describeCounts(asJobCounts(callCounts)),
    minor: true,
  },
  { heading: "Runtime", cell: ({ target }) => nameOfTarget(target), minor: true },
  {
    heading: "Started",
    cell: ({ submittedAt }) => submittedAt && <Time at={submittedAt} />,
    numeric: true,
    minor: true,
  },
  {
    heading: "Actions",
    actions: true,
    cell: ({ id, owner }) => (
      <WithAccess batch={undefined} owner={owner}>
        <OnlyWith access="own">
          <LinkButton href={`/matlab?copy=${id}`} icon={Copy} tone="quiet">
            <span className="max-sm:sr-only">Clone</span>
            <span className="sr-only"> run {id}</span>
          </LinkButton>
        </OnlyWith>
      </WithAccess>
    ),
  },
];

export function RunList(): ReactNode {
  const isAdmin = useIsAdmin();
  const before = Number(useUrlState("before")) || undefined;
  const query = useApi("listMatlabRuns", { before, limit: 25 }, { revision: 0 });
  const columns = COLUMNS.filter(({ heading }) => isAdmin || heading !== "User");
  return (
    <>
      <PageHeader title="MATLAB runs">
        <LinkButton href="/matlab" tone="primary" icon={Plus}>
          New run
        </LinkButton>
      </PageHeader>
      <Card flush>
        <Loaded query={query}>
          {({ runs, next }) => (
            <>
              {runs.length === 0 ? (
                <Empty icon={SquareFunction} title="There are no MATLAB runs yet." />
              ) : (
                <Table label="MATLAB runs" columns={columns} rows={runs} keyOf={({ id }) => id} />
              )}
              <OlderPager next={next} />
            </>
          )}
        </Loaded>
      </Card>
    </>
  );
}
