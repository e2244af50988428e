"use client";

import { Copy, Download, FileDown, FolderDown } from "lucide-react";
import type { ReactNode } from "react";
import { FIRST_BLOCK } from "@/components/jobs/job-table";
import { Why } from "@/components/jobs/why";
import { LinkButton, TextLink } from "@/components/kit/button";
import { Loaded, Notice } from "@/components/kit/feedback";
import { Card, PageHeader } from "@/components/kit/layout";
import { Time } from "@/components/kit/time";
import { CorrectLink } from "@/components/revisions/correct-link";
import { RevisionsCard } from "@/components/revisions/revisions-card";
import { api, useApi, useEarly } from "@/lib/client/hooks";
import type { Batch } from "@/lib/protocol";
import { OnlyWith, WithAccess } from "./access";
import { JobsView } from "./jobs-view";
import { Steering } from "./steering";
import { TermsCard } from "./terms-card";
import { WorkflowView } from "./workflow-view";

export function BatchPage({ id }: { id: number }): ReactNode {
  // A finished batch can be rerun from elsewhere.
  const query = useApi("getBatch", { batch: id });
  useEarly("mapJobs", { batch: id });
  useEarly("pickJobs", { batch: id, indices: FIRST_BLOCK });
  return (
    <Loaded query={query}>
      {(batch) => (
        <WithAccess batch={id} owner={batch.owner}>
          <LoadedBatch batch={batch} />
        </WithAccess>
      )}
    </Loaded>
  );
}

function LoadedBatch({ batch }: { batch: Batch }): ReactNode {
  const { id, kind, part, name, owner, counts, submittedAt } = batch;
  const noun = kind === "workflow" ? "workflow" : "batch";
  return (
    <>
      <PageHeader
        title={name}
        detail={
          <>
            {kind === "workflow" ? "Workflow" : "Batch"} {id} · {owner} · <Time at={submittedAt} />
            {batch.matlabRun !== null && (
              <>
                {" "}
                · Part of <TextLink href={`/matlab/${batch.matlabRun}`}>MATLAB run {batch.matlabRun}</TextLink>
              </>
            )}
            {part && (
              <>
                {" "}
                · Node {part.node} of <TextLink href={`/batches/${part.workflow}`}>workflow {part.workflow}</TextLink>
              </>
            )}
          </>
        }
      >
        <Steering
          noun={`the ${noun}`}
          targets={[{ batch: id, counts, isPart: part !== null }]}
          revision={batch.currentRevision < batch.latestRevision ? batch.currentRevision : undefined}
        />
        <CorrectLink batch={id} owner={owner} />
        {counts.succeeded + counts.failed + counts.held + counts.cancelled > 0 && (
          <LinkButton download href={api.urlOf("downloadArchive", { batch: id })} tone="primary" icon={Download}>
            {batch.finishedAt ? "Download results" : "Download results so far"}
          </LinkButton>
        )}
      </PageHeader>
      {batch.advice && <Notice>{batch.advice}</Notice>}
      {counts.queued > 0 && counts.active === 0 && <Why target={{ batch: id }} />}
      {batch.latestRevision > 1 && <RevisionsCard batch={batch} />}
      {kind === "workflow" ? <WorkflowView batch={batch} /> : <JobsView batch={batch} />}
      {!part && (
        <TermsCard batch={id} noun={batch.matlabRun === null ? noun : "run"} isFinished={batch.finishedAt !== null} />
      )}
      <OnlyWith access="own">
        <Card>
          <div className="flex flex-wrap items-center gap-2">
            <p className="grow text-muted">Run this {noun} again with changes, here or from a command line.</p>
            <LinkButton
              href={batch.matlabRun === null ? `/submit?copy=${id}` : `/matlab?copy=${batch.matlabRun}`}
              icon={Copy}
            >
              Clone
            </LinkButton>
            <LinkButton download href={api.urlOf("exportBatch", { batch: id })} icon={FileDown}>
              {kind === "workflow" ? "Export DAG file" : "Export submit file"}
            </LinkButton>
            <LinkButton download href={api.urlOf("exportBatch", { batch: id, inputs: true })} icon={FolderDown}>
              Export with inputs
            </LinkButton>
          </div>
        </Card>
      </OnlyWith>
    </>
  );
}
