import type { UseQueryResult } from "@tanstack/react-query";
import { TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";
import { TextLink } from "@/components/kit/button";
import { Badge } from "@/components/kit/layout";
import { type Column, Table } from "@/components/kit/table";
import { useIsAdmin } from "@/components/shell/signed-in";
import { useApi } from "@/lib/client/hooks";
import { formatDuration, formatShare } from "@/lib/client/site-words";
import { formatCount, SITE_KIND_NAMES } from "@/lib/model";
import type { ReplyOf } from "@/lib/protocol";

export type SiteSummary = ReplyOf<"listSites">["sites"][number];

export const useSites = (): UseQueryResult<ReplyOf<"listSites">> => useApi("listSites", {});

function Name({ site: { name, isEnabled, troubles } }: { site: SiteSummary }): ReactNode {
  return (
    <span className="inline-flex items-center gap-1.5">
      {useIsAdmin() ? <TextLink href={`/sites/${name}`}>{name}</TextLink> : name}
      {!isEnabled && <Badge>Disabled</Badge>}
      {troubles.length > 0 && <TriangleAlert size={15} role="img" aria-label="Needs attention" className="text-warn" />}
    </span>
  );
}

const COLUMNS: Column<SiteSummary>[] = [
  { heading: "Site", cell: (site) => <Name site={site} /> },
  { heading: "Scheduler", cell: ({ kind }) => SITE_KIND_NAMES[kind], minor: true },
  { heading: "Pilots waiting", cell: ({ pilots }) => formatCount(pilots.waiting), numeric: true, minor: true },
  { heading: "Pilots running", cell: ({ pilots }) => formatCount(pilots.running), numeric: true },
  {
    heading: "Cores working",
    cell: ({ pilots }) => `${formatCount(pilots.coresInUse)} of ${formatCount(pilots.cores)}`,
    numeric: true,
    minor: true,
  },
  { heading: "Queue time", cell: ({ week }) => formatDuration(week.medianQueueSeconds), numeric: true, minor: true },
  { heading: "Useful share", cell: ({ week }) => formatShare(week.usefulShare), numeric: true, minor: true },
  {
    heading: "Failed",
    cell: ({ week }) => (
      <span className={week.failed > 0 ? "font-medium text-bad" : ""}>{formatCount(week.failed)}</span>
    ),
    numeric: true,
  },
];

export function SiteTable({ sites }: { sites: SiteSummary[] }): ReactNode {
  return (
    <>
      <Table label="Sites" columns={COLUMNS} rows={sites} keyOf={({ name }) => name} />
      <p className="border-t border-line px-4 py-2 text-xs text-muted">
        The median queue time, the share of pilots&apos; core time that ran jobs, and the failures are of the last seven
        days.
      </p>
    </>
  );
}
