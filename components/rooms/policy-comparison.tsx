import { useMutation } from "@tanstack/react-query";
import { GitCompareArrows } from "lucide-react";
import type { ReactNode } from "react";
import { api } from "@/lib/client/hooks";
import { countOf, formatCount, formatKWh, formatSeconds } from "@/lib/model";
import type { ReplyOf } from "@/lib/protocol";
import { Button } from "../kit/button";
import { Problem } from "../kit/feedback";
import { Card } from "../kit/layout";
import { Table } from "../kit/table";
import { Time } from "../kit/time";
import { formatHours } from "../reports/daily-usage";
import type { PolicyChange } from "./policy-draft";

type Result = ReplyOf<"comparePolicy">["today"];

const FIGURES: Record<string, (result: Result) => string> = {
  "Jobs finished": ({ jobs, unfinishedJobs }) => formatCount(jobs - unfinishedJobs),
  Turnaround: ({ meanTurnaroundSeconds }) => formatSeconds(meanTurnaroundSeconds),
  Evictions: ({ evictions }) => formatCount(evictions),
  "Core-hours lost": ({ wastedCoreHours }) => formatHours(wastedCoreHours),
  Energy: ({ kWh }) => formatKWh(kWh),
};

export function PolicyComparison({ room, policy }: { room: string; policy: PolicyChange }): ReactNode {
  const { data, error, isPending, mutate } = useMutation({
    mutationFn: () => api.call("comparePolicy", { room, ...policy }),
  });
  return (
    <Card title="What would it change?">
      {data ? (
        <>
          <div className="-mx-4 -mt-2">
            <Table
              label="The whole pool, simulated"
              rows={Object.entries(FIGURES)}
              keyOf={([name]) => name}
              columns={[
                { heading: "Whole pool", cell: ([name]) => name },
                { heading: "Today", cell: ([, show]) => show(data.today), numeric: true },
                { heading: "Changed", cell: ([, show]) => show(data.changed), numeric: true },
              ]}
            />
          </div>
          <p className="text-xs text-muted">
            Estimates, from the {countOf(data.today.jobs, "job")} that ran since <Time at={data.from} />. Visitors are
            drawn from each room's habits.
          </p>
        </>
      ) : (
        <>
          <p className="text-muted">Play the pool's last week again under both policies. It can take a minute.</p>
          <Problem error={error} />
          <Button icon={GitCompareArrows} disabled={isPending} onClick={() => mutate()}>
            {isPending ? "Simulating…" : "Compare with today's"}
          </Button>
        </>
      )}
    </Card>
  );
}
