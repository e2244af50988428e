"use client";

import { Monitor } from "lucide-react";
import type { ReactNode } from "react";
import { useAction, useApi } from "@/lib/client/hooks";
import { noteOn } from "@/lib/client/machine-note";
import { formatBytes, formatCount } from "@/lib/model";
import type { Machine } from "@/lib/protocol";
import { Button } from "../kit/button";
import { Confirm } from "../kit/confirm";
import { Empty, Loaded, Problem } from "../kit/feedback";
import { Card, Facts, PageHeader } from "../kit/layout";
import { LINK_LOOKS, StateLabel } from "../kit/state";
import { type Column, Table } from "../kit/table";
import { useIsAdmin } from "../shell/shell";
import { AddMachine } from "./add-machine";

const coresInUse = ({ resources, free }: Machine): number => resources.cpus - free.cpus;

function isolationOf({ isolation, enrolledBy }: Machine): ReactNode {
  if (isolation === "none") return <span className="text-warn">None: only jobs of {enrolledBy}</span>;
  return isolation === "sandbox" ? "Sandbox" : "Own account";
}

const COLUMNS: Column<Machine>[] = [
  { heading: "Machine", cell: ({ name }) => <span className="font-medium wrap-anywhere">{name}</span> },
  { heading: "Room", cell: ({ room }) => room, minor: true },
  {
    heading: "State",
    cell: (machine) => (
      <>
        <StateLabel look={LINK_LOOKS[machine.link]} />
        <span className="block text-xs text-warn wrap-anywhere">{noteOn(machine)}</span>
      </>
    ),
  },
  {
    heading: "System",
    cell: ({ ad }) => <span className="capitalize">{String(ad.OpSys).toLowerCase()}</span>,
    minor: true,
  },
  { heading: "Isolation", cell: isolationOf, minor: true },
  { heading: "Agent", cell: ({ version }) => version, minor: true },
  { heading: "Cores in use", cell: (machine) => `${coresInUse(machine)} / ${machine.resources.cpus}`, numeric: true },
  {
    heading: "Memory",
    cell: ({ resources }) => formatBytes(resources.memoryMiB * 1024 ** 2),
    numeric: true,
    minor: true,
  },
];

const REVOKE: Column<Machine> = {
  heading: "Actions",
  cell: ({ name }) => <Revoke name={name} />,
  actions: true,
  minor: true,
};

export function MachineList(): ReactNode {
  const isAdmin = useIsAdmin();
  const query = useApi("listMachines", {}, { everyMs: () => 2_000 });
  return (
    <>
      <PageHeader title="Machines" />
      <Loaded query={query}>
        {({ machines }) =>
          machines.length === 0 ? (
            <Card>
              <Empty icon={Monitor} title="No machines yet">
                <p className="text-muted">Jobs will wait until {isAdmin ? "you add" : "an admin adds"} one.</p>
              </Empty>
            </Card>
          ) : (
            <>
              <Totals machines={machines} />
              <Card flush>
                <Table
                  label="Machines"
                  columns={isAdmin ? [...COLUMNS, REVOKE] : COLUMNS}
                  rows={machines}
                  keyOf={({ name }) => name}
                />
              </Card>
            </>
          )
        }
      </Loaded>
      {isAdmin && <AddMachine />}
    </>
  );
}

function Totals({ machines }: { machines: Machine[] }): ReactNode {
  const online = machines.filter(({ link }) => link === "online");
  const total = (amount: (machine: Machine) => number): number =>
    online.reduce((sum, machine) => sum + amount(machine), 0);
  const facts = {
    Online: `${formatCount(online.length)} of ${formatCount(machines.length)}`,
    "Cores in use": `${formatCount(total(coresInUse))} of ${formatCount(total(({ resources }) => resources.cpus))}`,
    "Jobs running": formatCount(total(({ attempts }) => attempts)),
    Memory: formatBytes(total(({ resources }) => resources.memoryMiB) * 1024 ** 2),
  };
  return (
    <Card>
      <Facts facts={facts} />
    </Card>
  );
}

function Revoke({ name }: { name: string }): ReactNode {
  const revoke = useAction("revokeMachine");
  return (
    <>
      <Problem error={revoke.error} />
      <Confirm
        question={`Revoke ${name}?`}
        consequence="Its jobs will run elsewhere, and it needs a new token to join again."
        action="Revoke"
        onConfirm={() => revoke.mutate({ machine: name })}
      >
        <Button tone="quiet" aria-label={`Revoke ${name}`}>
          Revoke
        </Button>
      </Confirm>
    </>
  );
}
