import { lazy, type ReactNode, Suspense } from "react";
import { Outputs } from "@/components/jobs/outputs";
import { TextLink } from "@/components/kit/button";
import { Empty, Loaded } from "@/components/kit/feedback";
import { Card } from "@/components/kit/layout";
import { Pager, usePages } from "@/components/kit/pager";
import { JOB_LOOKS, StateLabel } from "@/components/kit/state";
import { type Column, Table } from "@/components/kit/table";
import { useUrlState } from "@/components/kit/url-state";
import { useApi } from "@/lib/client/hooks";
import { JOB_STATES } from "@/lib/model";
import type { Batch, WorkflowNode } from "@/lib/protocol";
import { Causes } from "./causes";
import { Progress } from "./progress";

const Graph = lazy(() => import("./workflow-graph"));

/** More than this is no longer a picture. */
const MOST_DRAWN = { nodes: 200, edges: 600 };
const MOST_RESULTS = 3;

const COLUMNS: Column<WorkflowNode>[] = [
  {
    heading: "Node",
    cell: ({ name, batch }) => (
      <span className="wrap-anywhere">{batch ? <TextLink href={`/batches/${batch}`}>{name}</TextLink> : name}</span>
    ),
  },
  { heading: "State", cell: ({ state }) => <StateLabel look={JOB_LOOKS[state]} /> },
  {
    heading: "Note",
    cell: ({ reason, step }) => (
      <span className="text-muted wrap-anywhere">
        {reason ?? (step === "job" ? "" : `${step.toUpperCase()} script`)}
      </span>
    ),
  },
  { heading: "Retries", cell: ({ retries }) => retries, numeric: true, minor: true },
];

export function WorkflowView({ batch }: { batch: Batch }): ReactNode {
  const pages = usePages<number>();
  const state = useUrlState("state", JOB_STATES);
  const first = useApi("listNodes", { batch: batch.id, limit: MOST_DRAWN.nodes }, { revision: 0 }).data;
  const listed = useApi(
    "listNodes",
    { batch: batch.id, limit: MOST_DRAWN.nodes, state, after: pages.key },
    { revision: 0 },
  );
  const nodes = first?.nodes ?? [];
  const parents = nodes.flatMap((node) => node.parents);
  const isDrawn = first?.next === null && parents.length <= MOST_DRAWN.edges;
  const leaves = nodes.filter(
    ({ number, state: each, step }) => each === "succeeded" && step === "job" && !parents.includes(number),
  );
  return (
    <>
      <Progress batch={batch}>
        {isDrawn ? (
          <Suspense>
            <Graph nodes={nodes} />
          </Suspense>
        ) : (
          first && <p className="text-muted">This workflow is too large to draw. Its nodes are listed below.</p>
        )}
      </Progress>
      {batch.counts.failed + batch.counts.held > 0 && <Causes batch={batch} />}
      {isDrawn &&
        leaves.length <= MOST_RESULTS &&
        leaves.map(
          (leaf) =>
            leaf.batch && (
              <Outputs
                key={leaf.number}
                title={`Files from ${leaf.name}`}
                batch={leaf.batch}
                revision={batch.finishedAt ?? ""}
              />
            ),
        )}
      <Card title="Nodes" flush>
        <Loaded query={listed}>
          {({ nodes: rows, next }) => (
            <>
              {rows.length === 0 ? (
                <Empty title="No node is in this state." />
              ) : (
                <Table label="Nodes" columns={COLUMNS} rows={rows} keyOf={({ number }) => number} />
              )}
              <Pager pages={pages} next={next} />
            </>
          )}
        </Loaded>
      </Card>
    </>
  );
}
