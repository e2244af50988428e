"use client";

import { Download } from "lucide-react";
import type { ReactNode } from "react";
import { LinkButton } from "@/components/kit/button";
import { Empty, Loaded } from "@/components/kit/feedback";
import { Toolbar } from "@/components/kit/filters";
import { Card, Meter, PageHeader } from "@/components/kit/layout";
import { Segmented } from "@/components/kit/segmented";
import { type Column, Table } from "@/components/kit/table";
import { setUrlState, useUrlState } from "@/components/kit/url-state";
import { api, useApi } from "@/lib/client/hooks";
import { formatCount, USAGE_KEYS, type UsageKey } from "@/lib/model";
import { DailyUsage, formatHours, type UsageRow } from "./daily-usage";
import { PeriodFields, usePeriod } from "./period";

const KEY_LABELS: Record<UsageKey, string> = { user: "User", group: "Group", room: "Room", day: "Day" };

export function UsagePage(): ReactNode {
  const by = useUrlState("by", USAGE_KEYS) ?? "user";
  const period = usePeriod();
  const query = useApi("getUsage", { by, ...period });
  const daily = useApi("getUsage", { by: "day", ...period }).data?.rows;
  const most = Math.max(...(query.data?.rows.map(({ coreHours }) => coreHours) ?? []), Number.MIN_VALUE);
  const columns: Column<UsageRow>[] = [
    {
      heading: KEY_LABELS[by],
      cell: ({ key }) => <span className="font-medium wrap-anywhere">{key || "No group"}</span>,
    },
    {
      heading: "Beside the largest",
      cell: ({ key, coreHours }) => (
        <div className="w-40">
          <Meter label={`Use of ${key || "no group"}`} part={(100 * coreHours) / most} whole={100} />
        </div>
      ),
      minor: true,
    },
    { heading: "Core-hours", cell: ({ coreHours }) => formatHours(coreHours), numeric: true },
    { heading: "Of them lost", cell: ({ lostCoreHours }) => formatHours(lostCoreHours), numeric: true, minor: true },
    { heading: "Attempts", cell: ({ attempts }) => formatCount(attempts), numeric: true },
    { heading: "Evictions", cell: ({ evictions }) => formatCount(evictions), numeric: true, minor: true },
  ];
  return (
    <>
      <PageHeader title="Usage" detail="Cores that jobs were given, times the hours that they ran. Days are in UTC.">
        <LinkButton download href={api.urlOf("downloadUsage", { by, ...period })} icon={Download}>
          Download CSV
        </LinkButton>
      </PageHeader>
      <Card>
        <PeriodFields />
        {daily && <DailyUsage rows={daily} {...period} />}
      </Card>
      <Card flush>
        <Toolbar>
          <Segmented label="By" choices={KEY_LABELS} value={by} onChange={(chosen) => setUrlState({ by: chosen })} />
        </Toolbar>
        <Loaded query={query}>
          {({ rows }) =>
            rows.length === 0 ? (
              <Empty title="There is nothing to add up." />
            ) : (
              <Table label="Usage" columns={columns} rows={rows} keyOf={({ key }) => key} />
            )
          }
        </Loaded>
      </Card>
    </>
  );
}
