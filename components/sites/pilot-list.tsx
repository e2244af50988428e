import { CircleCheck, CircleDashed, CirclePlay, CircleX, LogOut } from "lucide-react";
import type { ReactNode } from "react";
import { TextLink } from "@/components/kit/button";
import { Empty, Loaded } from "@/components/kit/feedback";
import { Card } from "@/components/kit/layout";
import { Pager, usePages } from "@/components/kit/pager";
import { StateLabel } from "@/components/kit/state";
import { type Column, Table } from "@/components/kit/table";
import { Time } from "@/components/kit/time";
import { useApi } from "@/lib/client/hooks";
import { describePilotShape, formatDuration, formatShare, pilotStatus } from "@/lib/client/site-words";
import { formatCount } from "@/lib/model";
import type { ReplyOf } from "@/lib/protocol";

type Pilot = ReplyOf<"listPilots">["pilots"][number];

const LOOKS = {
  recorded: { label: "To be sent", icon: CircleDashed, text: "text-muted" },
  queued: { label: "Queued", icon: CircleDashed, text: "text-muted" },
  running: { label: "Running", icon: CirclePlay, text: "text-busy" },
  leaving: { label: "Leaving", icon: LogOut, text: "text-muted" },
  ended: { label: "Ended", icon: CircleCheck, text: "text-good" },
  failed: { label: "Failed", icon: CircleX, text: "text-bad" },
};

export const PilotState = ({ pilot }: { pilot: Pilot }): ReactNode => <StateLabel look={LOOKS[pilotStatus(pilot)]} />;

const COLUMNS: Column<Pilot>[] = [
  { heading: "Pilot", cell: ({ id }) => <TextLink href={`/pilots/${id}`}>{id}</TextLink> },
  { heading: "State", cell: (pilot) => <PilotState pilot={pilot} /> },
  { heading: "Sent", cell: ({ recordedAt }) => <Time at={recordedAt} />, minor: true },
  {
    heading: "Shape",
    cell: ({ shape }) => <span className="whitespace-nowrap">{describePilotShape(shape)}</span>,
    minor: true,
  },
  { heading: "Queue time", cell: ({ queueSeconds }) => formatDuration(queueSeconds), numeric: true, minor: true },
  { heading: "Jobs", cell: ({ jobs }) => formatCount(jobs), numeric: true },
  { heading: "Useful", cell: ({ usefulShare }) => formatShare(usefulShare), numeric: true, minor: true },
  {
    heading: "Note",
    cell: ({ note }) => <span className="line-clamp-2 text-muted wrap-anywhere">{note}</span>,
    wide: true,
    minor: true,
  },
];

export function PilotList({ site }: { site: string }): ReactNode {
  const pages = usePages<number>();
  const query = useApi("listPilots", { site, before: pages.key, limit: 10 });
  return (
    <Card title="Pilots" flush>
      <Loaded query={query}>
        {({ pilots, next }) =>
          pilots.length === 0 ? (
            <Empty title="None yet. One is sent when work that suits the site has waited long enough." />
          ) : (
            <>
              <Table label="Pilots" columns={COLUMNS} rows={pilots} keyOf={({ id }) => id} />
              <Pager pages={pages} next={next} />
            </>
          )
        }
      </Loaded>
    </Card>
  );
}
