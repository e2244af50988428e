"use client";

import { Database, Download, Plus, Trash2, Upload } from "lucide-react";
import type { ReactNode } from "react";
import { Button, buttonClass, LinkButton } from "@/components/kit/button";
import { Empty, Loaded } from "@/components/kit/feedback";
import { CheckField } from "@/components/kit/field";
import { FormDialog } from "@/components/kit/form-dialog";
import { Card, More, PageHeader } from "@/components/kit/layout";
import { type Column, Table } from "@/components/kit/table";
import { Time } from "@/components/kit/time";
import { ShareDialog } from "@/components/sharing/share-dialog";
import { useIsAdmin, useUserName } from "@/components/shell/signed-in";
import { api, useApi } from "@/lib/client/hooks";
import { sharedWith } from "@/lib/client/sharing-words";
import { countOf, formatBytes, formatCount } from "@/lib/model";
import type { ReplyOf } from "@/lib/protocol";

type DataSet = ReplyOf<"findDataSet">;

const VERSIONS_SHOWN = 3;

export function DataSetList(): ReactNode {
  const query = useApi("listDataSets", {});
  return (
    <>
      <PageHeader title="Data" detail="Folders that you upload once, and that any number of jobs can read.">
        <LinkButton href="/data/upload" tone="primary" icon={Plus}>
          New data set
        </LinkButton>
      </PageHeader>
      <Loaded query={query}>
        {({ dataSets }) =>
          dataSets.length > 0 ? (
            dataSets.map((dataSet) => <DataSetCard key={dataSet.id} dataSet={dataSet} />)
          ) : (
            <Card>
              <Empty icon={Database} title="No data sets yet">
                <p className="max-w-prose text-muted">
                  Upload a folder here, or run <code>gleaner data put NAME FOLDER</code>. Each PC fetches it once, and
                  jobs find it in their folder under its name.
                </p>
              </Empty>
            </Card>
          )
        }
      </Loaded>
    </>
  );
}

function DataSetCard({ dataSet }: { dataSet: DataSet }): ReactNode {
  const { id, name, owner, reference, sharing, versions } = dataSet;
  const isOwn = useUserName() === owner;
  const mayChange = useIsAdmin() || isOwn;
  const aside = mayChange && (
    <span className="flex flex-wrap gap-2 text-ink">
      {isOwn && (
        <LinkButton href={`/data/upload?name=${name}`} icon={Upload}>
          New version
        </LinkButton>
      )}
      <ShareDialog
        name={reference}
        description="They can use all its versions in their jobs, and download them. If you take that back, the batches that they have already submitted still run."
        sharing={sharing}
        onSave={(next) => api.call("shareDataSet", { dataSet: id, ...next })}
      />
      <Remove dataSet={dataSet} />
    </span>
  );
  const table = (label: string, rows: DataSet["versions"]): ReactNode => (
    <div className="rounded-md border border-line">
      <Table label={label} columns={columnsFor(dataSet, mayChange)} rows={rows} keyOf={({ number }) => number} />
    </div>
  );
  return (
    <Card title={reference} aside={aside}>
      <p className="text-muted wrap-anywhere">
        {mayChange ? `Shared with ${sharedWith(sharing)}.` : `Shared by ${owner}.`}{" "}
        {dataSet.mayUse && (
          <>
            Choose it in the form for a batch, or write <code className="text-ink">datasets = {reference}</code> in a
            submit file.
          </>
        )}
      </p>
      {table(`Versions of ${reference}`, versions.slice(0, VERSIONS_SHOWN))}
      {versions.length > VERSIONS_SHOWN && (
        <More label={countOf(versions.length - VERSIONS_SHOWN, "older version")}>
          {table(`Older versions of ${reference}`, versions.slice(VERSIONS_SHOWN))}
        </More>
      )}
    </Card>
  );
}

const columnsFor = (dataSet: DataSet, mayChange: boolean): Column<DataSet["versions"][number]>[] => [
  { heading: "Version", cell: ({ number }) => number },
  { heading: "Made", cell: ({ createdAt }) => <Time at={createdAt} />, minor: true, wide: true },
  { heading: "Files", cell: ({ fileCount }) => formatCount(fileCount), numeric: true },
  { heading: "Size", cell: ({ sizeBytes }) => formatBytes(sizeBytes), numeric: true },
  {
    heading: "Actions",
    cell: ({ number }) => (
      <>
        <a
          href={api.urlOf("downloadDataSet", { dataSet: dataSet.id, version: number })}
          download
          title="Download"
          aria-label={`Download ${dataSet.reference}@${number}`}
          className={buttonClass("quiet")}
        >
          <Download size={15} aria-hidden />
        </a>
        {mayChange && dataSet.versions.length > 1 && <Remove dataSet={dataSet} version={number} />}
      </>
    ),
    actions: true,
  },
];

function Remove({ dataSet, version }: { dataSet: DataSet; version?: number }): ReactNode {
  const title = `Remove ${dataSet.reference}${version === undefined ? "" : `@${version}`}`;
  const what =
    version === undefined ? "It is deleted for good, with all its versions." : "This version is deleted for good.";
  return (
    <FormDialog
      trigger={
        <Button tone={version === undefined ? "danger" : "quiet"} icon={Trash2} title="Remove" aria-label={title}>
          {version === undefined && "Remove"}
        </Button>
      }
      title={`${title}?`}
      description={`${what} Jobs that have finished keep their results, but cannot run again. It is shared with ${sharedWith(dataSet.sharing)}.`}
      action="Remove it"
      onValues={({ force }) => api.call("deleteDataSet", { dataSet: dataSet.id, version, force: force !== undefined })}
    >
      <CheckField label="Cancel any unfinished batches that use it" name="force" />
    </FormDialog>
  );
}
