import { RotateCw } from "lucide-react";
import type { ReactNode } from "react";
import { Button } from "@/components/kit/button";
import { Notice, Problem } from "@/components/kit/feedback";
import { CheckField } from "@/components/kit/field";
import { Card } from "@/components/kit/layout";
import { type Column, Table } from "@/components/kit/table";
import { Time } from "@/components/kit/time";
import { useAction, useApi } from "@/lib/client/hooks";
import { describeChecks, type Safeguard, SAFEGUARD_NAMES, SAFEGUARDS } from "@/lib/model";
import type { Batch, ReplyOf } from "@/lib/protocol";
import { useAccess } from "./access";

const LABELS: Record<Safeguard, string> = {
  pause: "Pause if it fails everywhere",
  machines: "Keep away from a PC that fails its jobs",
  memory: "Give more memory to a job that outgrows it",
  stragglers: "Run copies of the last slow jobs on idle PCs",
  results: "Check for missing, empty and identical outputs",
};

/** To tick a box brings back the default. `true` would do more: it has jobs copied even if they have side effects. */
const AS_USUAL = "undefined";

type Line = ReplyOf<"getSafeguards">["history"][number];

const COLUMNS: Column<[number, Line]>[] = [
  {
    heading: "When",
    cell: ([, { at }]) => (
      <span className="text-muted">
        <Time at={at} />
      </span>
    ),
  },
  { heading: "What the pool did", cell: ([, { text }]) => <span className="wrap-anywhere">{text}</span>, wide: true },
];

export function Safeguards({ batch }: { batch: Batch }): ReactNode {
  const { data } = useApi("getSafeguards", { batch: batch.id }, { revision: batch.finishedAt ?? "open" });
  const edit = useAction("editBatch");
  const access = useAccess();
  if (!data) return null;
  return (
    <Card title="Safeguards and history" flush>
      <fieldset
        disabled={batch.finishedAt !== null || edit.isPending || access !== "own"}
        className="grid gap-x-6 gap-y-2 p-4 sm:grid-cols-2 xl:grid-cols-3"
      >
        {SAFEGUARD_NAMES.map((name) => (
          <CheckField
            key={name}
            label={LABELS[name]}
            checked={!data.off.includes(name)}
            onChange={({ target }) =>
              edit.mutate({
                batch: batch.id,
                attributes: { [SAFEGUARDS[name].attribute]: target.checked ? AS_USUAL : "false" },
              })
            }
          />
        ))}
        <Problem error={edit.error} />
      </fieldset>
      {data.history.length > 0 && (
        <div className="max-h-72 overflow-y-auto border-t border-line">
          <Table
            label="History"
            columns={COLUMNS}
            rows={[...data.history.entries()]}
            keyOf={([position]) => position}
          />
        </div>
      )}
    </Card>
  );
}

/** What looks wrong in the outputs of jobs that succeeded. */
export function ResultDoubts({ batch }: { batch: Batch }): ReactNode {
  const { data } = useApi("checkResults", { batch: batch.id }, { revision: 0 });
  const rerun = useAction("rerunBatch");
  const access = useAccess();
  const lines = data ? describeChecks(batch.id, data) : [];
  if (!data || lines.length === 0) return null;
  const gaps = [...new Set(data.gaps.flatMap(({ indices }) => indices))];
  const action = gaps.length > 0 && !batch.part && access !== "read" && (
    <Button icon={RotateCw} disabled={rerun.isPending} onClick={() => rerun.mutate({ batch: batch.id })}>
      Rerun the gaps
    </Button>
  );
  return (
    <Card title="Check these results" aside={action}>
      {lines.map((line) => (
        <Notice key={line}>{line}.</Notice>
      ))}
      <Problem error={rerun.error} />
    </Card>
  );
}
