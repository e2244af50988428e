import { ChevronRight, Play } from "lucide-react";
import { lazy, type ReactNode, Suspense, useMemo, useState } from "react";
import { useAccess } from "@/components/batches/access";
import { Button } from "@/components/kit/button";
import { Problem } from "@/components/kit/feedback";
import { Card } from "@/components/kit/layout";
import { Time } from "@/components/kit/time";
import { useUserName } from "@/components/shell/signed-in";
import { useAction, useApi } from "@/lib/client/hooks";
import { describeMixture, namesOfChanges } from "@/lib/client/revision-words";
import { describeCounts, someOf } from "@/lib/model";
import type { Batch, ReplyOf } from "@/lib/protocol";
import { describeFailed, nounOf } from "./choices";
import { inRevision } from "./versions";

const ChangeList = lazy(async () => ({ default: (await import("./change-list")).ChangeList }));

type Listed = ReplyOf<"listRevisions">["revisions"][number];

/** For a batch or a workflow that has been corrected. */
export function RevisionsCard({ batch }: { batch: Batch }): ReactNode {
  const { id } = batch;
  const revisions = useApi("listRevisions", { batch: id }, { revision: 0 }).data?.revisions;
  if (!revisions) return null;
  const mixture = describeMixture(revisions, nounOf(batch));
  return (
    <Card title="Revisions">
      {mixture && <p>{mixture}</p>}
      <Trial batch={batch} latest={revisions.at(-1)} />
      <ol className="space-y-2">
        {revisions
          .map((each, position) => (
            <Row key={each.revision} batch={id} listed={each} previous={revisions[position - 1]?.revision} />
          ))
          .reverse()}
      </ol>
    </Card>
  );
}

/** Offers the others a revision that only chosen jobs have had. */
function Trial({ batch, latest }: { batch: Batch; latest: Listed | undefined }): ReactNode {
  const { id, owner, size, counts, currentRevision, latestRevision } = batch;
  const revise = useAction("reviseBatch");
  const isOwn = useUserName() === owner;
  if (!latest || currentRevision === latestRevision || counts.succeeded + counts.active === size) return null;
  return (
    <div className="space-y-2 rounded-md bg-sunken p-3">
      <p role="status">
        Revision {latestRevision} has been tried only on chosen jobs ({describeCounts(latest.counts)}).
      </p>
      {isOwn && (
        <div className="flex flex-wrap items-center gap-x-3 gap-y-1">
          <Button
            tone="primary"
            icon={Play}
            disabled={revise.isPending}
            onClick={() => revise.mutate({ batch: id, base: latestRevision })}
          >
            Run the rest with revision {latestRevision}
          </Button>
          <p className="text-muted">{describeFailed(counts, "job")}</p>
        </div>
      )}
      <Problem error={revise.error} />
    </div>
  );
}

function Row({ batch, listed, previous }: { batch: number; listed: Listed; previous: number | undefined }): ReactNode {
  const { revision, madeAt, changes, counts } = listed;
  const [isOpen, setOpen] = useState(false);
  const maySeeFiles = useAccess() === "own";
  const versions = useMemo(
    () => ({ before: inRevision(batch, previous ?? 1), after: inRevision(batch, revision) }),
    [batch, previous, revision],
  );
  const names = changes ? someOf(namesOfChanges(changes), 3) || "Nothing changed here" : "As submitted";
  return (
    <li className="space-y-2">
      <div className="flex flex-wrap items-baseline gap-x-3">
        <span className="font-medium">Revision {revision}</span>
        {maySeeFiles && changes && namesOfChanges(changes).length > 0 ? (
          <button
            type="button"
            aria-expanded={isOpen}
            className="cursor-pointer text-left text-accent wrap-anywhere"
            onClick={() => setOpen(!isOpen)}
          >
            <ChevronRight size={14} aria-hidden className={`mr-0.5 inline align-[-2px] ${isOpen ? "rotate-90" : ""}`} />
            {names}
          </button>
        ) : (
          <span>{names}</span>
        )}
        <span className="text-muted max-sm:w-full sm:ml-auto">
          {describeCounts(counts) || "None has it now"} · <Time at={madeAt} />
        </span>
      </div>
      <Suspense>{isOpen && changes && <ChangeList changes={changes} versions={versions} />}</Suspense>
    </li>
  );
}
