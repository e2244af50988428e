import type { ReactNode } from "react";
import { Card } from "@/components/kit/layout";
import { type Column, Table } from "@/components/kit/table";
import { formatBytes } from "@/lib/model";
import type { Attempt } from "@/lib/protocol";

const COLUMNS: Column<Attempt["nodes"][number]>[] = [
  { heading: "Node", cell: ({ number }) => number },
  { heading: "Machine", cell: ({ machine }) => machine, wide: true },
  { heading: "Room", cell: ({ room }) => room, minor: true },
  { heading: "Ranks", cell: ({ ranks }) => ranks ?? "–", numeric: true },
  { heading: "Cores", cell: ({ resources }) => resources.cpus, numeric: true, minor: true },
  { heading: "Memory", cell: ({ resources }) => formatBytes(resources.memoryMiB * 1024 ** 2), numeric: true },
];

/** Where the nodes of a parallel job are, or were last. */
export function Nodes({ attempt }: { attempt: Attempt | undefined }): ReactNode {
  return (
    attempt && (
      <Card title="Nodes" flush>
        <Table label="Nodes" columns={COLUMNS} rows={attempt.nodes} keyOf={({ number }) => String(number)} />
      </Card>
    )
  );
}
