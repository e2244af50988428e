"use client";

import { Download } from "lucide-react";
import type { ReactNode } from "react";
import { api, useApi } from "@/lib/client/hooks";
import { type Energy, ENERGY_KEYS, type EnergyKey, formatKWh } from "@/lib/model";
import type { ReplyOf } from "@/lib/protocol";
import { LinkButton, TextLink } from "../kit/button";
import { Chart } from "../kit/chart";
import { Empty, Loaded } from "../kit/feedback";
import { Toolbar } from "../kit/filters";
import { Card, Facts, PageHeader } from "../kit/layout";
import { Segmented } from "../kit/segmented";
import { type Column, Table } from "../kit/table";
import { setUrlState, useUrlState } from "../kit/url-state";
import { dayName, dayOf, type Days, midnightsIn, PeriodFields, usePeriod } from "./period";

type Row = ReplyOf<"getEnergy">["rows"][number];

const KEY_LABELS: Record<EnergyKey, string> = { room: "Room", user: "User", batch: "Batch", day: "Day" };
const PARTS = [
  { key: "usefulKWh", label: "Useful", colour: "var(--color-busy)" },
  { key: "evictedKWh", label: "Evicted", colour: "var(--color-bad)" },
  { key: "idleKWh", label: "Idle", colour: "var(--color-done)" },
  { key: "asleepKWh", label: "Asleep", colour: "var(--color-rest)" },
] as const;
const MOST_SHOWN = 200;

const amount = (value: number): string =>
  value.toLocaleString("en-GB", { minimumFractionDigits: 2, maximumFractionDigits: 2 });

export function EnergyPage(): ReactNode {
  const by = useUrlState("by", ENERGY_KEYS) ?? "room";
  const period = usePeriod();
  const query = useApi("getEnergy", { by, ...period });
  const daily = useApi("getEnergy", { by: "day", ...period }).data;
  const columns: Column<Row>[] = [
    {
      heading: KEY_LABELS[by],
      cell: ({ key }) =>
        key && by === "batch" ? (
          <TextLink href={`/batches/${key}`}>{key}</TextLink>
        ) : (
          <span className="font-medium wrap-anywhere">{key || "No job"}</span>
        ),
    },
    ...PARTS.map(({ key, label }): Column<Row> => ({
      heading: label,
      cell: ({ energy }) => formatKWh(energy[key]),
      numeric: true,
      minor: true,
    })),
    { heading: "In all", cell: ({ energy }) => formatKWh(energy.kWh), numeric: true },
    { heading: "Cost", cell: ({ energy }) => amount(energy.cost), numeric: true },
    { heading: "kg of CO₂", cell: ({ energy }) => amount(energy.carbonKg), numeric: true, minor: true },
  ];
  return (
    <>
      <PageHeader
        title="Energy"
        detail="Estimates, from each room's watts. The time that people spend at the PCs is left out. Days are in UTC."
      >
        <LinkButton download href={api.urlOf("downloadEnergy", { by, ...period })} icon={Download}>
          Download CSV
        </LinkButton>
      </PageHeader>
      <Card>
        <PeriodFields />
        {daily && <Totals total={daily.total} />}
        {daily && <DailyEnergy rows={daily.rows} period={period} />}
      </Card>
      <Card flush>
        <Toolbar>
          <Segmented label="By" choices={KEY_LABELS} value={by} onChange={(chosen) => setUrlState({ by: chosen })} />
          {(query.data?.rows.length ?? 0) > MOST_SHOWN && (
            <span className="text-muted">These are the first {MOST_SHOWN} rows. The CSV has them all.</span>
          )}
        </Toolbar>
        <Loaded query={query}>
          {({ rows }) =>
            rows.length === 0 ? (
              <Empty title="There is nothing to add up." />
            ) : (
              <Table label="Energy" columns={columns} rows={rows.slice(0, MOST_SHOWN)} keyOf={({ key }) => key} />
            )
          }
        </Loaded>
      </Card>
    </>
  );
}

function Totals({ total }: { total: Energy }): ReactNode {
  const unset = <span className="text-muted">Not set for any room</span>;
  return (
    <Facts
      facts={{
        Used: formatKWh(total.kWh),
        "Saved by sleep": formatKWh(total.savedKWh),
        "Cost, and saved": total.cost > 0 ? `${amount(total.cost)} · ${amount(total.savedCost)}` : unset,
        "kg of CO₂, and saved":
          total.carbonKg > 0 ? `${amount(total.carbonKg)} · ${amount(total.savedCarbonKg)}` : unset,
      }}
    />
  );
}

function DailyEnergy({ rows, period }: { rows: Row[]; period: Days }): ReactNode {
  const days = midnightsIn(period);
  const byDay = new Map(rows.map(({ key, energy }) => [key, energy]));
  return (
    <Chart
      label="Estimated energy by day"
      kind="bars"
      empty={rows.length === 0 && "No machine was on in this period."}
      positions={days}
      tick={dayName}
      heading={dayName}
      amount={formatKWh}
      unit="kWh"
      series={PARTS.map(({ key, ...look }) => ({
        ...look,
        values: days.map((at) => byDay.get(dayOf(at))?.[key] ?? 0),
      }))}
    />
  );
}
