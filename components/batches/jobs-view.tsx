import type { ReactNode } from "react";
import { JobTable } from "@/components/jobs/job-table";
import { Why } from "@/components/jobs/why";
import { Loaded } from "@/components/kit/feedback";
import { Card } from "@/components/kit/layout";
import { useUrlState } from "@/components/kit/url-state";
import { useApi } from "@/lib/client/hooks";
import type { Batch } from "@/lib/protocol";
import { Causes } from "./causes";
import { FinishTimeOfBatch } from "./finish-time";
import { Histograms } from "./histograms";
import { JobMap } from "./job-map";
import { Progress } from "./progress";
import { ResultDoubts, Safeguards } from "./safeguards";

export function JobsView({ batch }: { batch: Batch }): ReactNode {
  const { id, size, counts } = batch;
  const cause = useUrlState("cause");
  const machine = useUrlState("machine");
  const whole = useApi("mapJobs", { batch: id }, { revision: 0 });
  const filtered = useApi("mapJobs", { batch: id, cause, machine }, { revision: 0 });
  // The database answers one thing at a time, so the slower questions wait until the map has come.
  const isShown = whole.data !== undefined;
  return (
    <>
      <Progress batch={batch}>
        {size > 1 && <JobMap size={size} stretches={whole.data?.stretches ?? []} />}
        {isShown && counts.queued + counts.active > 0 && <FinishTimeOfBatch batch={batch} />}
        {isShown && counts.queued > 0 && counts.active > 0 && <Why target={{ batch: id }} quiet />}
      </Progress>
      {isShown && counts.failed + counts.held > 0 && <Causes batch={batch} />}
      {isShown && counts.succeeded > 2 && <ResultDoubts batch={batch} />}
      <Card flush>
        <Loaded query={filtered}>{({ stretches }) => <JobTable batch={batch} stretches={stretches} />}</Loaded>
      </Card>
      {isShown && counts.succeeded + counts.failed > 1 && <Histograms batch={batch} />}
      {isShown && <Safeguards batch={batch} />}
    </>
  );
}
