import { Trash2 } from "lucide-react";
import type { ReactNode } from "react";
import { Button, TextLink } from "@/components/kit/button";
import { Confirm } from "@/components/kit/confirm";
import { Loaded, Problem } from "@/components/kit/feedback";
import { Card, Facts } from "@/components/kit/layout";
import { type Column, Table } from "@/components/kit/table";
import { useAction, useApi } from "@/lib/client/hooks";
import { formatBytes } from "@/lib/model";
import type { ReplyOf } from "@/lib/protocol";

type Stored = ReplyOf<"getStorage">["largest"][number];

export function StorageCard(): ReactNode {
  const query = useApi("getStorage", {});
  const purge = useAction("purgeUploads");
  const aside = (query.data?.spareBytes ?? 0) > 0 && (
    <Confirm
      question="Delete the uploads that nothing uses?"
      consequence="A form that you have not yet submitted will need its files again."
      action="Delete them"
      onConfirm={() => purge.mutate({})}
    >
      <Button icon={Trash2}>Delete unused uploads</Button>
    </Confirm>
  );
  return (
    <Card title="Your files" aside={aside}>
      <Problem error={purge.error} />
      <Loaded query={query}>
        {({ usedBytes, limitBytes, spareBytes, dataSetBytes, largest }) => (
          <div className="grid gap-4">
            <Facts
              facts={{
                Stored: formatBytes(usedBytes),
                "Most storage": limitBytes === null ? "No limit" : formatBytes(limitBytes),
                "Unused uploads": formatBytes(spareBytes),
                ...(dataSetBytes > 0 && { "Data sets": <TextLink href="/data">{formatBytes(dataSetBytes)}</TextLink> }),
              }}
            />
            {largest.length > 0 && (
              <Table label="Your largest batches" columns={COLUMNS} rows={largest} keyOf={({ batch }) => batch} />
            )}
          </div>
        )}
      </Loaded>
    </Card>
  );
}

const COLUMNS: Column<Stored>[] = [
  {
    heading: "Batch",
    cell: ({ batch, name }) => (
      <TextLink href={`/batches/${batch}`}>
        <span className="wrap-anywhere">{`${batch} ${name}`}</span>
      </TextLink>
    ),
    wide: true,
  },
  { heading: "Size", cell: ({ sizeBytes }) => formatBytes(sizeBytes), numeric: true },
  { heading: "Actions", cell: ({ batch, isFinished }) => isFinished && <Purge batch={batch} />, actions: true },
];

function Purge({ batch }: { batch: number }): ReactNode {
  const purge = useAction("purgeBatch");
  return (
    <>
      <Problem error={purge.error} />
      <Confirm
        question={`Delete batch ${batch}?`}
        consequence="Its results, its inputs and its history are deleted for good. If it belongs to a MATLAB run, so are the run's other batches."
        action="Delete it"
        onConfirm={() => purge.mutate({ batch })}
      >
        <Button tone="quiet" icon={Trash2} title="Delete" aria-label={`Delete batch ${batch}`} />
      </Confirm>
    </>
  );
}
