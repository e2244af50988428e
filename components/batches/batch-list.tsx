"use client";

import { Plus } from "lucide-react";
import type { ReactNode } from "react";
import { Empty } from "@/components/kit/feedback";
import { SearchFilter, SelectFilter, Toolbar } from "@/components/kit/filters";
import { Badge } from "@/components/kit/layout";
import { OlderPager } from "@/components/kit/pager";
import { useTicks } from "@/components/kit/ticks";
import { useUrlState } from "@/components/kit/url-state";
import { useIsAdmin } from "@/components/shell/signed-in";
import { useApi } from "@/lib/client/hooks";
import { countOf, formatCount, type JobState, OPEN_STATES, openJobsIn } from "@/lib/model";
import type { Batch } from "@/lib/protocol";
import { LinkButton, TextLink } from "../kit/button";
import { Loaded } from "../kit/feedback";
import { Card, PageHeader } from "../kit/layout";
import { CountsBar, JOB_LOOKS, StateLabel } from "../kit/state";
import { type Column, Table } from "../kit/table";
import { Time } from "../kit/time";

import { SharedBy } from "./access";
import { stateOfBatch } from "./batch-state";
import { FirstBatch } from "./first-batch";
import { Steering } from "./steering";

const COLUMNS: Column<Batch>[] = [
  {
    heading: "Batch",
    cell: ({ id, name, owner, matlabRun }) => (
      <span className="flex gap-3 wrap-anywhere">
        <span className="shrink-0 text-muted">{id}</span>
        <span className="flex flex-wrap gap-x-3">
          <TextLink href={`/batches/${id}`}>{name}</TextLink>
          <SharedBy owner={owner} />
          {matlabRun !== null && (
            <span className="shrink-0">
              <TextLink href={`/matlab/${matlabRun}`}>
                <Badge>Results</Badge>
              </TextLink>
            </span>
          )}
        </span>{" "}
      </span>
    ),
  },
  { heading: "User", cell: ({ owner }) => owner, minor: true },
  { heading: "State", cell: ({ counts }) => <StateLabel look={JOB_LOOKS[stateOfBatch(counts)]} /> },
  {
    heading: "Progress",
    cell: ({ counts }) => (
      <div className="w-36">
        <CountsBar counts={counts} />
      </div>
    ),
    minor: true,
  },
  {
    heading: "Finished",
    cell: ({ size, counts }) => `${formatCount(size - openJobsIn(counts))} / ${formatCount(size)}`,
    numeric: true,
    minor: true,
  },
  { heading: "Submitted", cell: ({ submittedAt }) => <Time at={submittedAt} />, numeric: true, minor: true },
];

const SHARED = "shared";

const SHOWN: Record<string, { label: string; states?: JobState[] }> = {
  open: { label: "Unfinished", states: OPEN_STATES },
  held: { label: "With held jobs", states: ["held"] },
  failed: { label: "With failed jobs", states: ["failed"] },
  [SHARED]: { label: "Shared with me" },
};

export function BatchList(): ReactNode {
  const isAdmin = useIsAdmin();
  const search = useUrlState("search");
  const show = useUrlState("show", Object.keys(SHOWN));
  const owner = useUrlState("user");
  const before = useUrlState("before");
  const request = {
    search,
    owner,
    shared: show === SHARED ? ("only" as const) : ("also" as const),
    states: SHOWN[show ?? ""]?.states?.join(),
    before: Number(before) || undefined,
    limit: 50,
  };
  const query = useApi("listBatches", request, { revision: 0 });
  const ticks = useTicks();
  const tick: Column<Batch> = {
    heading: "Select",
    tight: true,
    cell: ({ id }) => (
      <input
        type="checkbox"
        className="block size-4"
        aria-label={`Select batch ${id}`}
        checked={ticks.chosen.has(id)}
        onChange={() => ticks.toggle(id)}
      />
    ),
  };
  const columns = [tick, ...COLUMNS.filter(({ heading }) => isAdmin || heading !== "User")];
  const chosen = query.data?.batches.filter(({ id }) => ticks.chosen.has(id)) ?? [];
  const isFirst = query.data?.batches.length === 0 && !query.isPlaceholderData && !(search ?? show ?? owner ?? before);
  return (
    <>
      <PageHeader title="Batches">
        <LinkButton href="/submit" tone="primary" icon={Plus}>
          New batch
        </LinkButton>
      </PageHeader>
      <Card flush>
        {!isFirst && (
          <Toolbar>
            <SearchFilter name="search" label="Search by name" />
            <SelectFilter
              name="show"
              label="Show"
              all="All batches"
              choices={Object.entries(SHOWN).map(([key, { label }]) => [key, label])}
            />
            {isAdmin && <UserFilter />}
            <span className="grow" />
            {chosen.length > 0 && (
              <Steering
                noun={countOf(chosen.length, "batch", "batches")}
                targets={chosen.map(({ id, counts }) => ({ batch: id, counts }))}
                onDone={() => ticks.replace([])}
              />
            )}
          </Toolbar>
        )}
        <Loaded query={query}>
          {({ batches, next }) =>
            isFirst ? (
              <FirstBatch />
            ) : (
              <>
                {batches.length === 0 ? (
                  <Empty title="No batch matches." />
                ) : (
                  <Table label="Batches" columns={columns} rows={batches} keyOf={({ id }) => id} />
                )}
                <OlderPager next={next} />
              </>
            )
          }
        </Loaded>
      </Card>
    </>
  );
}

function UserFilter(): ReactNode {
  const users = useApi("listUsers", {}).data?.users ?? [];
  return <SelectFilter name="user" label="User" all="Everyone's" choices={users.map(({ name }) => [name, name])} />;
}
