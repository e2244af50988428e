import type { ReactNode } from "react";
import { exactSeconds } from "@/components/kit/axis";
import { Chart } from "@/components/kit/chart";
import { Card } from "@/components/kit/layout";
import { useApi } from "@/lib/client/hooks";
import { formatCount, type Histogram } from "@/lib/model";
import type { Batch } from "@/lib/protocol";

/** The bins' edges are round numbers of these, and not of any larger unit. */
const mebibytes = (value: number): string => `${formatCount(Number(value.toFixed(1)))} MB`;

export function Histograms({ batch }: { batch: Batch }): ReactNode {
  const { data } = useApi("getHistograms", { batch: batch.id }, { revision: 0 });
  if (!data) return null;
  return (
    <div className="grid gap-4 md:grid-cols-2">
      <Spread title="Run time" histogram={data.runSeconds} format={exactSeconds} empty="No job has run to its end." />
      <Spread
        title="Peak memory"
        histogram={data.peakMemoryMiB}
        format={mebibytes}
        empty="The jobs ended before they could be measured."
      />
    </div>
  );
}

function Spread({
  title,
  histogram,
  format,
  empty,
}: {
  title: string;
  histogram: Histogram | null;
  format: (value: number) => string;
  empty: string;
}): ReactNode {
  const { from = 0, width = 1, counts = [] } = histogram ?? {};
  return (
    <Card title={title} aside={histogram && `Median ${format(histogram.median)} · most ${format(histogram.most)}`}>
      <Chart
        label={title}
        kind="bars"
        empty={!histogram && empty}
        positions={counts.map((_, bin) => from + bin * width)}
        series={[{ label: "Jobs", colour: "var(--color-accent)", values: counts }]}
        tick={format}
        heading={(start) => `${format(start)} to ${format(start + width)}`}
        amount={formatCount}
      />
    </Card>
  );
}
