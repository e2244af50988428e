import type { ReactNode } from "react";
import { formatCount, type Workload } from "@/lib/model";
import { type AxisUnit, exactSeconds } from "../kit/axis";
import { Chart } from "../kit/chart";
import { Empty } from "../kit/feedback";
import { Card, Facts } from "../kit/layout";
import { formatHours } from "./daily-usage";

interface BinsProps<Bin> {
  title: string;
  bins: Bin[];
  value: (bin: Bin) => number | null;
  amount: (value: number) => string;
  unit?: AxisUnit;
  /** Why there may be nothing to draw. */
  none: string;
}

function Bins<Bin extends { label: string }>({ title, bins, value, amount, unit, none }: BinsProps<Bin>): ReactNode {
  const name = (at: number): string => bins[at]?.label ?? "";
  const values = bins.map((bin) => value(bin) ?? 0);
  return (
    <Card title={title}>
      <Chart
        label={title}
        kind="bars"
        empty={values.every((each) => each === 0) && none}
        positions={[...bins.keys()]}
        tick={name}
        heading={name}
        amount={amount}
        unit={unit}
        series={[{ label: title, colour: "var(--color-accent)", values }]}
      />
    </Card>
  );
}

export function WorkloadCharts({ workload }: { workload: Workload }): ReactNode {
  const { jobs, coreHours, bySize, serialByWalltime, backfilledCoreHours, fastNetwork } = workload;
  if (jobs === 0)
    return (
      <Card>
        <Empty title="No job that was submitted in this period has finished." />
      </Card>
    );
  const unknown = "The trace does not say.";
  return (
    <>
      <Card>
        <Facts
          facts={{
            Jobs: formatCount(jobs),
            "Core-hours": formatHours(coreHours),
            "Of them backfilled": backfilledCoreHours === null ? "Not known" : formatHours(backfilledCoreHours),
            "Serial, on a fast network": fastNetwork
              ? `${formatHours(fastNetwork.serialCoreHours)} of ${formatHours(fastNetwork.coreHours)}`
              : "Not known",
          }}
        />
      </Card>
      <div className="grid gap-4 lg:grid-cols-2">
        <Bins title="Jobs by cores" bins={bySize} value={(bin) => bin.jobs} amount={formatCount} none="" />
        <Bins
          title="Core-hours by cores"
          bins={bySize}
          value={(bin) => bin.coreHours}
          amount={formatHours}
          none="They took no time."
        />
        <Bins
          title="Mean wait by cores"
          bins={bySize}
          value={(bin) => bin.meanWaitSeconds}
          amount={exactSeconds}
          unit="seconds"
          none={bySize.some((bin) => bin.meanWaitSeconds !== null) ? "No job waited." : unknown}
        />
        <Bins
          title="Core-hours backfilled, by cores"
          bins={bySize}
          value={(bin) => bin.backfilledCoreHours}
          amount={formatHours}
          none={backfilledCoreHours === null ? unknown : "Nothing ran as backfill."}
        />
        <Bins
          title="Serial jobs by walltime"
          bins={serialByWalltime}
          value={(bin) => bin.jobs}
          amount={formatCount}
          none="There were no serial jobs."
        />
        <Bins
          title="Fast-network hours of serial jobs, by walltime"
          bins={serialByWalltime}
          value={(bin) => bin.fastNetworkCoreHours}
          amount={formatHours}
          none={fastNetwork ? "No serial job ran on a fast network." : unknown}
        />
      </div>
    </>
  );
}
