import type { ReactNode } from "react";
import { JobTable } from "@/components/jobs/job-table";
import { Why } from "@/components/jobs/why";
import { Loaded } from "@/components/kit/feedback";
import { Card } from "@/components/kit/layout";
import { useUrlState } from "@/components/kit/url-state";
import { useApi } from "@/lib/client/hooks";
import type { Batch } from "@/lib/protocol";
import { Causes } from "./causes";
import { Histograms } from "./histograms";
import { JobMap } from "./job-map";
import { freshness, Progress } from "./progress";

export function JobsView({ batch }: { batch: Batch }): ReactNode {
  const { id, size, counts } = batch;
  const [cause, machine] = [useUrlState("cause"), useUrlState("machine")];
  const whole = useApi("mapJobs", { batch: id }, freshness(batch, 1_000));
  const filtered = useApi("mapJobs", { batch: id, cause, machine }, freshness(batch, 1_000));
  return (
    <>
      <Progress batch={batch}>
        {size > 1 && <JobMap size={size} stretches={whole.data?.stretches ?? []} />}
        {counts.queued > 0 && counts.active > 0 && <Why target={{ batch: id }} quiet />}
      </Progress>
      {counts.failed + counts.held > 0 && <Causes batch={batch} />}
      <Card flush>
        <Loaded query={filtered}>{({ stretches }) => <JobTable batch={batch} stretches={stretches} />}</Loaded>
      </Card>
      {counts.succeeded + counts.failed > 1 && <Histograms batch={batch} />}
    </>
  );
}
