import type { ReactNode } from "react";
import { type AxisUnit, exactSeconds } from "@/components/kit/axis";
import { Chart, type Series } from "@/components/kit/chart";
import { Card } from "@/components/kit/layout";
import { Segmented } from "@/components/kit/segmented";
import { MACHINE_LOOKS } from "@/components/kit/state";
import { setUrlState, useUrlState } from "@/components/kit/url-state";
import { useApi } from "@/lib/client/hooks";
import { HISTORY_SPANS, type HistorySpan, MACHINE_STATUSES } from "@/lib/model";
import type { ReplyOf } from "@/lib/protocol";

type Sample = ReplyOf<"listSamples">["samples"][number];

const SPAN_LABELS: Record<HistorySpan, string> = { hour: "Hour", day: "Day", week: "Week", year: "Year" };
const CLOCK = { hour: "2-digit", minute: "2-digit" } as const;
const TICKS: Record<HistorySpan, Intl.DateTimeFormatOptions> = {
  hour: CLOCK,
  day: CLOCK,
  week: { weekday: "short", ...CLOCK },
  year: { day: "numeric", month: "short" },
};
const MOST_USERS = 5;

const rounded = (value: number): string => value.toLocaleString("en-GB", { maximumFractionDigits: 2 });

/** The heaviest users by name, and the rest together. */
function seriesByUser(samples: Sample[]): Series[] {
  const totals = new Map<string, number>();
  for (const { user, cores } of samples.flatMap((sample) => sample.coresByUser))
    totals.set(user, (totals.get(user) ?? 0) + cores);
  const named = [...totals]
    .sort((one, other) => other[1] - one[1])
    .slice(0, MOST_USERS)
    .map(([user]) => user)
    .sort();
  const coresOf = (isCounted: (user: string) => boolean): number[] =>
    samples.map(({ coresByUser }) =>
      coresByUser.reduce((sum, { user, cores }) => sum + (isCounted(user) ? cores : 0), 0),
    );
  const series = named.map((user, at) => ({
    label: user,
    colour: `var(--color-series-${at + 1})`,
    values: coresOf((each) => each === user),
  }));
  return totals.size > MOST_USERS
    ? [
        ...series,
        { label: "All others", colour: "var(--color-edge)", values: coresOf((user) => !named.includes(user)) },
      ]
    : series;
}

export function PoolCharts(): ReactNode {
  const span = useUrlState("span", HISTORY_SPANS) ?? "hour";
  const { data } = useApi("listSamples", { span }, { revision: 0 });
  const { samples = [], stepSeconds = 1 } = data ?? {};
  const one = (label: string, colour: string, read: (sample: Sample) => number): Series[] => [
    { label, colour: `var(--color-${colour})`, values: samples.map(read) },
  ];
  const chart = (
    title: string,
    series: Series[],
    { unit, nothing }: { unit?: AxisUnit; nothing: string },
  ): ReactNode => (
    <Card title={title} aside={series.length === 1 && title === "Cores by user" && series[0]?.label}>
      <Chart
        label={title}
        kind="area"
        positions={samples.map(({ at }) => Date.parse(at))}
        series={series}
        unit={unit}
        amount={unit === "seconds" ? exactSeconds : rounded}
        empty={
          samples.length < 2
            ? "There is not enough history yet."
            : series.every(({ values }) => values.every((value) => value === 0)) && nothing
        }
        tick={(at) =>
          new Date(at).toLocaleString(
            "en-GB",
            span === "hour" && samples.length < 60 ? { ...CLOCK, second: "2-digit" } : TICKS[span],
          )
        }
        heading={(at) => new Date(at).toLocaleString("en-GB", { dateStyle: "medium", timeStyle: "medium" })}
      />
    </Card>
  );
  const byStatus = MACHINE_STATUSES.map((status) => ({
    ...MACHINE_LOOKS[status],
    values: samples.map(({ cores }) => cores[status]),
  }));
  return (
    <>
      <div className="flex items-center justify-between pt-2">
        <h2 className="text-base font-semibold">Over time</h2>
        <Segmented
          label="Period"
          choices={SPAN_LABELS}
          value={span}
          onChange={(chosen) => setUrlState({ span: chosen })}
        />
      </div>
      <div className="grid gap-4 md:grid-cols-2">
        {chart("Cores by state", byStatus, { nothing: "There were no machines." })}
        {chart("Cores by user", seriesByUser(samples), { nothing: "No job ran." })}
      </div>
      <div className="grid gap-4 md:grid-cols-3">
        {chart(
          "Jobs queued",
          one("Queued", "accent", ({ queued }) => queued),
          { nothing: "The queue was empty." },
        )}
        {chart(
          "Mean wait before a start",
          one("Wait", "accent", ({ waitSeconds, starts }) => waitSeconds / (starts || 1)),
          { unit: "seconds", nothing: "No job waited." },
        )}
        {chart(
          "Evictions a minute",
          one("Evictions", "owner", ({ evictions }) => (60 * evictions) / stepSeconds),
          { nothing: "No job was evicted." },
        )}
      </div>
    </>
  );
}
