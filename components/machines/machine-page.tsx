"use client";

import type { ReactNode } from "react";
import { lookOfAttempt, secondsRun } from "@/components/jobs/timeline";
import { Explained } from "@/components/jobs/why";
import { TextLink } from "@/components/kit/button";
import { Empty, Loaded, Notice } from "@/components/kit/feedback";
import { SearchFilter } from "@/components/kit/filters";
import { Badge, Card, Code, Facts, PageHeader } from "@/components/kit/layout";
import { MACHINE_LOOKS, StateLabel } from "@/components/kit/state";
import { type Column, Table } from "@/components/kit/table";
import { Time } from "@/components/kit/time";
import { useUrlState } from "@/components/kit/url-state";
import { roomPage } from "@/components/pool/overview";
import { AuditCard } from "@/components/reports/audit-log";
import { useApi, useNow } from "@/lib/client/hooks";
import { HELP } from "@/lib/client/manual-links";
import { formatBytes, formatSeconds, shownStatusOf } from "@/lib/model";
import type { ReplyOf } from "@/lib/protocol";
import { MachineActions } from "./machine-actions";
import { SelftestCard } from "./selftest-card";

export type WholeMachine = ReplyOf<"getMachine">;

const ISOLATION_LABELS = { sandbox: "Sandbox", account: "Own account", none: "None" };
const NETWORK_LABELS: Record<string, string> = { private: "Their own", loopback: "None", shared: "The machine's" };

const isAtWork = (machine: Pick<WholeMachine, "status" | "admin">): boolean =>
  ["working", "free"].includes(shownStatusOf(machine));

export function MachinePage({ name }: { name: string }): ReactNode {
  const query = useApi("getMachine", { machine: name });
  return (
    <Loaded query={query}>
      {(machine) => (
        <>
          <PageHeader
            title={name}
            detail={
              <>
                In{" "}
                <TextLink href={machine.pilotId === null ? roomPage(machine.room) : `/sites/${machine.room}`}>
                  {machine.room}
                </TextLink>{" "}
                {machine.ad.Simulated === true && <Badge>Simulated</Badge>}
              </>
            }
          >
            <MachineActions machine={machine} />
          </PageHeader>
          {!isAtWork(machine) && <Explained {...machine.why} help={HELP.idleMachine} />}
          {[
            machine.status !== "faulty" && machine.link !== "asleep" && machine.powerFault,
            machine.isolation === "none" && `It cannot isolate jobs, so it runs only those of ${machine.enrolledBy}.`,
            machine.isUpdateDue && (machine.updateFault ?? "Its agent will update when it is idle."),
          ].map((note) => note && <Notice key={note}>{note}</Notice>)}
          <Summary machine={machine} />
          {machine.selftest && <SelftestCard {...machine.selftest} />}
          <LatestAttempts machine={machine} />
          <AuditCard target={`machine ${name}`} />
          <Ad texts={machine.adTexts} />
        </>
      )}
    </Loaded>
  );
}

function Summary({
  machine: { status, admin, why, resources, free, ad, capabilities, isolation, version, link, lastSeenAt },
}: {
  machine: WholeMachine;
}): ReactNode {
  // An agent of the first release says nothing, and its jobs share the machine's network.
  const network = typeof ad.JobNetwork === "string" ? ad.JobNetwork : "shared";
  const facts = {
    Status: <StateLabel look={MACHINE_LOOKS[shownStatusOf({ status, admin })]} />,
    "Cores in use": `${resources.cpus - free.cpus} of ${resources.cpus}`,
    Memory: formatBytes(resources.memoryMiB * 1024 ** 2),
    System: <span className="capitalize">{String(ad.OpSys).toLowerCase()}</span>,
    Isolation: ISOLATION_LABELS[isolation],
    "Jobs' network": NETWORK_LABELS[network] ?? network,
    Snapshots: ad.HasSnapshots === true ? "Yes" : "No",
    ...(link === "online" ? { Agent: version } : { "Last seen": <Time at={lastSeenAt} /> }),
  };
  return (
    <Card>
      <Facts facts={facts} />
      {isAtWork({ status, admin }) && <p className="text-muted">{[why.summary, ...why.details].join(" ")}</p>}
      {network !== "private" && typeof ad.JobNetworkNote === "string" && (
        <p className="text-muted">{ad.JobNetworkNote}</p>
      )}
      {ad.HasModernStandby === true && (
        <p className="text-muted">
          It has Modern Standby, which only Windows can start. So its room can make it hibernate, but cannot suspend it.
          While it dozes it is offline, and is not woken for work.
        </p>
      )}
      {ad.HasWakeTimers === false && (
        <p className="text-muted">
          Its power plan does not allow wake timers, so it sleeps only while another PC on its subnet is awake to wake
          it. To change that, set Allow wake timers to Enable.
        </p>
      )}
      {ad.OpSys === "LINUX" && capabilities.unavailable.snapshot && (
        <p className="text-muted wrap-anywhere">
          A job that is evicted from here starts again unless it saves its own state, since{" "}
          {capabilities.unavailable.snapshot}.
        </p>
      )}
    </Card>
  );
}

function LatestAttempts({ machine: { history, attempts } }: { machine: WholeMachine }): ReactNode {
  const now = useNow(attempts > 0);
  const columns: Column<WholeMachine["history"][number]>[] = [
    { heading: "Job", cell: ({ job }) => <TextLink href={`/jobs/${job}`}>{job}</TextLink> },
    { heading: "Outcome", cell: (attempt) => <StateLabel look={lookOfAttempt(attempt)} /> },
    {
      heading: "Note",
      cell: ({ reason }) => <span className="text-muted wrap-anywhere">{reason}</span>,
      minor: true,
      wide: true,
    },
    { heading: "Started", cell: ({ assignedAt }) => <Time at={assignedAt} />, numeric: true, minor: true },
    { heading: "Ran for", cell: (attempt) => formatSeconds(secondsRun(attempt, now)), numeric: true },
  ];
  return (
    <Card title="Latest attempts" flush>
      {history.length === 0 ? (
        <Empty title="It has not been given a job yet." />
      ) : (
        <div className="max-h-96 overflow-y-auto">
          <Table
            label="Latest attempts"
            columns={columns}
            rows={history}
            keyOf={({ job, number }) => `${job}.${number}`}
          />
        </div>
      )}
    </Card>
  );
}

function Ad({ texts }: { texts: Record<string, string> }): ReactNode {
  const search = useUrlState("attribute")?.toLowerCase() ?? "";
  const lines = Object.entries(texts)
    .filter(([name]) => name.toLowerCase().includes(search))
    .map((pair) => pair.join(" = "))
    .sort();
  return (
    <Card title="Ad" aside={<SearchFilter name="attribute" label="Find an attribute" />}>
      <Code>{lines.join("\n") || "No attribute matches."}</Code>
    </Card>
  );
}
