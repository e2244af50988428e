"use client";

import { Download } from "lucide-react";
import { type ReactNode, useCallback, useState } from "react";
import { api, useApi } from "@/lib/client/hooks";
import { readSwf, textOfTrace } from "@/lib/formats";
import { countOf, workloadOf } from "@/lib/model";
import { LinkButton } from "../kit/button";
import { Loaded, Notice, Problem } from "../kit/feedback";
import { CheckField, FileField } from "../kit/field";
import { Card, PageHeader } from "../kit/layout";
import { useWorked } from "../kit/outcome";
import { Segmented } from "../kit/segmented";
import { setUrlState, useUrlState } from "../kit/url-state";
import { type Days, PeriodFields, usePeriod } from "./period";
import { WorkloadCharts } from "./workload-charts";

export function WorkloadPage(): ReactNode {
  const source = useUrlState("of", ["pool", "trace"] as const) ?? "pool";
  const period = usePeriod();
  return (
    <>
      <PageHeader title="Workload" detail="The shapes of the jobs that have run, here or on another cluster.">
        <Segmented
          label="Whose jobs"
          choices={{ pool: "This pool", trace: "An SWF file" }}
          value={source}
          onChange={(of) => setUrlState({ of })}
        />
        {source === "pool" && (
          <LinkButton download href={api.urlOf("downloadHistory", period)} icon={Download}>
            Export as SWF
          </LinkButton>
        )}
      </PageHeader>
      {source === "pool" ? <OfPool period={period} /> : <OfTrace />}
    </>
  );
}

function OfPool({ period }: { period: Days }): ReactNode {
  const query = useApi("getWorkload", period);
  return (
    <>
      <Card>
        <PeriodFields />
        {query.data?.isPartial && (
          <Notice>Only the first {countOf(query.data.jobs, "job")} are counted. Choose fewer days.</Notice>
        )}
      </Card>
      <Loaded query={query}>{(workload) => <WorkloadCharts workload={workload} />}</Loaded>
    </>
  );
}

function OfTrace(): ReactNode {
  const [file, setFile] = useState<File>();
  const [isFast, setIsFast] = useState(false);
  const read = useWorked(
    useCallback(async () => {
      const trace = file && readSwf(await textOfTrace(file));
      return (
        trace && {
          skipped: trace.skipped,
          workload: workloadOf(isFast ? trace.jobs.map((job) => ({ ...job, isOnFastNetwork: true })) : trace.jobs),
        }
      );
    }, [file, isFast]),
  );
  return (
    <>
      <Card>
        <FileField
          label="A trace in the Standard Workload Format"
          hint="Plain or gzipped. It is read in your browser."
          onFile={setFile}
        />
        <CheckField
          label="That cluster has a fast network"
          checked={isFast}
          onChange={({ target }) => setIsFast(target.checked)}
        />
        {read?.obstacle && <Problem error={new Error(read.obstacle)} />}
        {read?.value && read.value.skipped > 0 && (
          <Notice>Left out: {countOf(read.value.skipped, "job")} with no run time or no cores.</Notice>
        )}
      </Card>
      {read?.value && <WorkloadCharts workload={read.value.workload} />}
    </>
  );
}
