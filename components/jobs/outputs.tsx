import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { api, useApi } from "@/lib/client/hooks";
import { formatBytes } from "@/lib/model";
import type { Job, Output } from "@/lib/protocol";
import { Empty, Loaded } from "../kit/feedback";
import { Card, Code } from "../kit/layout";
import { Pager, usePages } from "../kit/pager";
import { type Column, Table } from "../kit/table";

const STREAMS: Partial<Record<Output["role"], string>> = { stdout: "Standard output", stderr: "Standard error" };
const LARGEST_SHOWN_BYTES = 256 * 1024;

export function Outputs({ job: { batch, index } }: { job: Job }): ReactNode {
  const pages = usePages<number>();
  const query = useApi("listOutputs", { batch, index, after: pages.key });
  const link = ({ id, role, path }: Output): ReactNode => (
    <a
      download
      href={api.urlOf("downloadOutput", { batch, output: id })}
      className="font-medium text-accent wrap-anywhere hover:underline"
    >
      {STREAMS[role] ?? path}
    </a>
  );
  const columns: Column<Output>[] = [
    { heading: "Name", cell: (output) => (output.role === "folder" ? `${output.path}/` : link(output)) },
    { heading: "Size", cell: ({ sizeBytes }) => formatBytes(sizeBytes), numeric: true },
  ];
  const isShown = ({ role, sizeBytes }: Output): boolean =>
    role in STREAMS && sizeBytes > 0 && sizeBytes <= LARGEST_SHOWN_BYTES;
  return (
    <Loaded query={query}>
      {({ outputs, next }) => (
        <>
          {outputs.filter(isShown).map((output) => (
            <Stream key={output.id} batch={batch} output={output} />
          ))}
          <Card title="Files" flush>
            {outputs.length === 0 ? (
              <Empty title="The job printed nothing and wrote no files." />
            ) : (
              <Table label="Files" columns={columns} rows={outputs} keyOf={({ id }) => id} />
            )}
            <Pager pages={pages} next={next} />
          </Card>
        </>
      )}
    </Loaded>
  );
}

function Stream({ batch, output: { id, role } }: { batch: number; output: Output }): ReactNode {
  const query = useQuery({
    queryKey: ["outputText", batch, id],
    queryFn: async () => (await api.open("downloadOutput", { batch, output: id })).text(),
    staleTime: Infinity,
  });
  return (
    <Card title={STREAMS[role]}>
      <Loaded query={query}>{(text) => <Code>{text}</Code>}</Loaded>
    </Card>
  );
}
