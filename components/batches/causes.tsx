import type { ReactNode } from "react";
import { TextLink } from "@/components/kit/button";
import { Loaded } from "@/components/kit/feedback";
import { Chip } from "@/components/kit/filters";
import { Card } from "@/components/kit/layout";
import { JOB_LOOKS, StateLabel } from "@/components/kit/state";
import { setUrlState, useUrlState } from "@/components/kit/url-state";
import { HelpLink } from "@/components/manual/help-link";
import { useApi } from "@/lib/client/hooks";
import { HELP, manualPath } from "@/lib/client/manual-links";
import { describeStep, formatCount, withErrorLine } from "@/lib/model";
import type { Batch, ReplyOf } from "@/lib/protocol";

/** A batch's or a workflow's failures and holds, grouped by what went wrong. */
export function Causes({ batch }: { batch: Batch }): ReactNode {
  const query = useApi("listCauses", { batch: batch.id }, { revision: 0 });
  // A node that could not be read has no job, and the list of nodes gives its reason.
  if (query.data?.causes.length === 0) return null;
  return (
    <Card
      title="Failures and holds, by cause"
      aside={<HelpLink href={manualPath(HELP.failures)}>What to try</HelpLink>}
      flush
    >
      <Loaded query={query}>
        {({ causes }) => (
          <ul className="divide-y divide-line">
            {causes.map((cause) => (
              <Cause key={`${cause.example.batch} ${cause.cause}`} cause={cause} isOfNode={batch.kind === "workflow"} />
            ))}
          </ul>
        )}
      </Loaded>
    </Card>
  );
}

interface CauseProps {
  cause: ReplyOf<"listCauses">["causes"][number];
  isOfNode: boolean;
}

function Cause({ cause: { cause, jobs, node, shared, example, lastLines }, isOfNode }: CauseProps): ReactNode {
  const { id, batch, state, reason, errorLine } = example;
  const isChosen = useUrlState("cause") === cause;
  const lines = withErrorLine(lastLines, errorLine);
  return (
    <li className="space-y-2 px-4 py-2.5">
      <div className="flex flex-wrap items-center gap-x-4 gap-y-1">
        <span className="w-32 shrink-0">
          <StateLabel look={{ ...JOB_LOOKS[state], label: `${formatCount(jobs)} ${state}` }} />
        </span>
        <div className="min-w-48 flex-1 wrap-anywhere">
          <div className="whitespace-pre-wrap">
            {isOfNode && node && <span className="font-semibold">{describeStep(node)}: </span>}
            {reason}
          </div>
          {shared && <div className="font-semibold first-letter:uppercase">{shared}</div>}
        </div>
        <TextLink href={`/jobs/${id}`}>See {id}</TextLink>
        {isOfNode ? (
          jobs > 1 && <TextLink href={`/batches/${batch}?cause=${cause}`}>List these</TextLink>
        ) : (
          <Chip
            aria-pressed={isChosen}
            onClick={() => setUrlState({ cause: isChosen ? undefined : cause, state: undefined, from: undefined })}
          >
            List these
          </Chip>
        )}
      </div>
      {lines.length > 0 && (
        <pre className="rounded-md bg-sunken px-3 py-2 font-mono text-xs whitespace-pre-wrap wrap-anywhere">
          {lines.join("\n")}
        </pre>
      )}
    </li>
  );
}
