"use client";

import { Monitor, Plus } from "lucide-react";
import type { ReactNode } from "react";
import { LinkButton } from "@/components/kit/button";
import { Empty, Loaded, Notice } from "@/components/kit/feedback";
import { Card, PageHeader } from "@/components/kit/layout";
import { useIsAdmin } from "@/components/shell/signed-in";
import { SiteTable, useSites } from "@/components/sites/site-table";
import { formatCount } from "@/lib/model";
import { Concerns } from "./concerns";
import { type MachineSummary, type Overview, useOverview } from "./overview";
import { NoticeEditor } from "./notice-editor";
import { PoolCharts } from "./pool-charts";
import { RoomGrid } from "./room-grid";

export function Dashboard(): ReactNode {
  const query = useOverview();
  const isAdmin = useIsAdmin();
  const sites = useSites().data?.sites ?? [];
  return (
    <>
      <PageHeader title="Pool">
        {isAdmin && <NoticeEditor />}
        {isAdmin && (
          <LinkButton href="/rooms" icon={Plus}>
            Add machines
          </LinkButton>
        )}
      </PageHeader>
      <Loaded query={query}>
        {({ rooms, totals }) => {
          const machines = rooms.flatMap((room) => room.machines);
          if (machines.length + sites.length === 0)
            return (
              <Card>
                <Empty icon={Monitor} title="No machines yet">
                  <p className="text-muted">Jobs will wait until {isAdmin ? "you add" : "an admin adds"} one.</p>
                </Empty>
              </Card>
            );
          return (
            <>
              {rooms.some(({ isSimulated }) => isSimulated) && (
                <Notice>
                  The rooms that are marked Simulated have no real PCs, and their jobs compute nothing. The figures here
                  include them.
                </Notice>
              )}
              <Totals machines={machines} totals={totals} />
              {isAdmin && <Concerns />}
              {machines.length > 0 && <RoomGrid rooms={rooms.filter((room) => room.machines.length > 0)} />}
              {sites.length > 0 && (
                <Card title="Sites" flush>
                  <SiteTable sites={sites} />
                </Card>
              )}
              {isAdmin && <PoolCharts />}
            </>
          );
        }}
      </Loaded>
    </>
  );
}

function Totals({ machines, totals }: { machines: MachineSummary[]; totals: Overview["totals"] }): ReactNode {
  const of = (part: number, whole: number): ReactNode => (
    <>
      {formatCount(part)} <span className="text-sm font-normal text-muted">of {formatCount(whole)}</span>
    </>
  );
  const asleep = machines.filter(({ status }) => status === "asleep");
  // The grid below shows these as draining or disabled, so its count of sleeping PCs is smaller.
  const outOfUse = asleep.filter(({ admin }) => admin !== undefined).length;
  const figures = {
    "Cores working": of(totals.coresInUse, totals.cores),
    "Jobs running": formatCount(totals.jobsRunning),
    "Jobs queued": formatCount(totals.jobsQueued),
    "PCs asleep": (
      <>
        {of(asleep.length, machines.length)}
        {outOfUse > 0 && (
          <span className="block text-xs font-normal tracking-normal text-muted">
            including {formatCount(outOfUse)} draining or disabled
          </span>
        )}
      </>
    ),
  };
  return (
    <dl className="grid grid-cols-2 gap-3 md:grid-cols-4">
      {Object.entries(figures).map(([name, figure]) => (
        <div key={name} className="rounded-lg border border-line bg-surface px-4 py-3">
          <dt className="text-xs text-muted">{name}</dt>
          <dd className="mt-0.5 text-2xl font-semibold tracking-tight">{figure}</dd>
        </div>
      ))}
    </dl>
  );
}
