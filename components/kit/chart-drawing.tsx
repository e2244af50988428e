import type { ReactNode } from "react";
import { Area, AreaChart, Bar, BarChart, CartesianGrid, Tooltip, XAxis, YAxis } from "recharts";
import { type AxisUnit, axisUpTo } from "./axis";

export interface Series {
  label: string;
  colour: string;
  /** One for each position. */
  values: number[];
}

export interface ChartProps {
  label: string;
  kind: "area" | "bars";
  /** Times for an area. Bars are evenly spaced. */
  positions: number[];
  series: Series[];
  tick: (position: number) => string;
  /** The tooltip's heading. */
  heading: (position: number) => string;
  /** For the tooltip. The axis labels its own ticks. */
  amount: (value: number) => string;
  unit?: AxisUnit;
}

export const AXIS = { tick: { fill: "var(--color-muted)", fontSize: 11 }, tickLine: false, axisLine: false } as const;
export const TOOLTIP = {
  background: "var(--color-surface)",
  border: "1px solid var(--color-line)",
  borderRadius: 6,
  fontSize: 12,
  padding: "6px 10px",
};

/** The series are stacked. */
export default function Drawing({
  label,
  kind,
  positions,
  series,
  tick,
  heading,
  amount,
  unit = "number",
}: ChartProps): ReactNode {
  const data = positions.map((position, at) => ({ position, ...series.map(({ values }) => values[at] ?? 0) }));
  const totals = positions.map((_, at) => series.reduce((sum, { values }) => sum + (values[at] ?? 0), 0));
  const axis = axisUpTo(Math.max(0, ...totals), unit, totals.every(Number.isInteger));
  const Frame = kind === "area" ? AreaChart : BarChart;
  return (
    <Frame
      responsive
      width="100%"
      height="100%"
      data={data}
      aria-label={label}
      barCategoryGap={1}
      margin={{ top: 6, right: 8, bottom: 0, left: 0 }}
    >
      <CartesianGrid vertical={false} stroke="var(--color-line)" />
      <XAxis
        {...AXIS}
        dataKey="position"
        tickFormatter={tick}
        minTickGap={36}
        height={22}
        {...(kind === "area" && { type: "number", scale: "time", domain: ["dataMin", "dataMax"] })}
      />
      <YAxis {...AXIS} width={54} ticks={axis.ticks} domain={[0, axis.ticks.at(-1) ?? 1]} tickFormatter={axis.label} />
      <Tooltip
        separator=": "
        isAnimationActive={false}
        contentStyle={TOOLTIP}
        itemStyle={{ color: "var(--color-ink)", padding: 0 }}
        cursor={{ stroke: "var(--color-edge)", fill: "var(--color-sunken)" }}
        labelFormatter={(position) => heading(Number(position))}
        formatter={(value) => amount(Number(value))}
      />
      {series.map(({ label: name, colour }, number) => {
        const common = { name, dataKey: String(number), stackId: "all", fill: colour, isAnimationActive: false };
        return kind === "area" ? (
          <Area key={name} {...common} stroke="none" fillOpacity={0.85} activeDot={false} />
        ) : (
          <Bar key={name} {...common} maxBarSize={48} minPointSize={(value) => (value ? 2 : 0)} />
        );
      })}
    </Frame>
  );
}
