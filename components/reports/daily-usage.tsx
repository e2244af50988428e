import type { ReactNode } from "react";
import { Chart } from "@/components/kit/chart";
import type { Instant } from "@/lib/model";
import type { ReplyOf } from "@/lib/protocol";

export type UsageRow = ReplyOf<"getUsage">["rows"][number];

const DAY_MS = 24 * 3_600_000;
const MOST_DAYS = 400;

const dayOf = (at: Instant): string => new Date(at).toISOString().slice(0, 10);

export const lastDays = (days: number): { from: string; to: string } => ({
  from: dayOf(Date.now() - (days - 1) * DAY_MS),
  to: dayOf(Date.now()),
});

export const formatHours = (hours: number): string =>
  hours.toLocaleString(
    "en-GB",
    hours < 1 ? { maximumSignificantDigits: 2 } : { maximumFractionDigits: hours < 1_000 ? 1 : 0 },
  );

export function DailyUsage({ rows, from, to }: { rows: UsageRow[]; from: string; to: string }): ReactNode {
  const count = Math.min((Date.parse(to) - Date.parse(from)) / DAY_MS + 1, MOST_DAYS);
  const days = Array.from({ length: count }, (_, number) => Date.parse(to) - (count - 1 - number) * DAY_MS);
  const hours = new Map(rows.map(({ key, coreHours }) => [key, coreHours]));
  const name = (at: Instant): string =>
    new Date(at).toLocaleDateString("en-GB", { day: "numeric", month: "short", timeZone: "UTC" });
  return (
    <Chart
      label="Core-hours by day"
      kind="bars"
      empty={rows.length === 0 && "No job ran in this period."}
      positions={days}
      tick={name}
      heading={name}
      amount={formatHours}
      series={[
        { label: "Core-hours", colour: "var(--color-accent)", values: days.map((at) => hours.get(dayOf(at)) ?? 0) },
      ]}
    />
  );
}
