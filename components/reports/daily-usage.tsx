import type { ReactNode } from "react";
import { Chart } from "@/components/kit/chart";
import type { ReplyOf } from "@/lib/protocol";
import { dayName, dayOf, midnightsIn } from "./period";

export type UsageRow = ReplyOf<"getUsage">["rows"][number];

export const formatHours = (hours: number): string =>
  hours.toLocaleString(
    "en-GB",
    hours < 1 ? { maximumSignificantDigits: 2 } : { maximumFractionDigits: hours < 1_000 ? 1 : 0 },
  );

export function DailyUsage({ rows, from, to }: { rows: UsageRow[]; from: string; to: string }): ReactNode {
  const days = midnightsIn({ from, to });
  const hours = new Map(rows.map(({ key, coreHours }) => [key, coreHours]));
  return (
    <Chart
      label="Core-hours by day"
      kind="bars"
      empty={rows.length === 0 && "No job ran in this period."}
      positions={days}
      tick={dayName}
      heading={dayName}
      amount={formatHours}
      series={[
        { label: "Core-hours", colour: "var(--color-accent)", values: days.map((at) => hours.get(dayOf(at)) ?? 0) },
      ]}
    />
  );
}
