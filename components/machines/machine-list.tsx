"use client";

import { DoorOpen, Monitor, Plus } from "lucide-react";
import { type ReactNode, useState } from "react";
import { Button, LinkButton, TextLink } from "@/components/kit/button";
import { Empty, Loaded } from "@/components/kit/feedback";
import { SearchFilter, SelectFilter, Toolbar } from "@/components/kit/filters";
import { Badge, Card, PageHeader } from "@/components/kit/layout";
import { MACHINE_LOOKS, StateLabel } from "@/components/kit/state";
import { type Column, Table } from "@/components/kit/table";
import { useUrlState } from "@/components/kit/url-state";
import { type MachineSummary, machinePage, type RoomSummary, roomPage, useOverview } from "@/components/pool/overview";
import { countOf, meetsFilter, SHOWN_STATUSES, shownStatusOf } from "@/lib/model";
import { BulkActions } from "./bulk-actions";

type Row = MachineSummary & { room: RoomSummary };

const PAGE = 50;

/** Whether a machine that is out of use is safe to switch off, and why it was taken out. */
function noteOn({ status, coresInUse, adminReason }: Row): string {
  const rest = status === "asleep" || status === "offline" ? MACHINE_LOOKS[status].label : "No jobs left";
  return [coresInUse > 0 ? "Jobs are still running" : rest, adminReason].filter(Boolean).join(". ");
}

const COLUMNS: Column<Row>[] = [
  {
    heading: "Machine",
    cell: ({ name }) => (
      <span className="wrap-anywhere">
        <TextLink href={machinePage(name)}>{name}</TextLink>
      </span>
    ),
  },
  {
    heading: "Room",
    cell: ({ room }) => (
      <>
        {room.name} {room.isSimulated && <Badge>Simulated</Badge>}
      </>
    ),
    minor: true,
  },
  {
    heading: "Status",
    cell: (machine) => (
      <>
        <StateLabel look={MACHINE_LOOKS[shownStatusOf(machine)]} />
        {machine.admin && <p className="text-xs whitespace-normal text-muted wrap-anywhere">{noteOn(machine)}</p>}
      </>
    ),
  },
  { heading: "Cores in use", cell: ({ cores, coresInUse }) => `${coresInUse} / ${cores}`, numeric: true },
];

export function MachineList(): ReactNode {
  const query = useOverview();
  const search = useUrlState("search");
  const room = useUrlState("room");
  const status = useUrlState("status", SHOWN_STATUSES);
  const [most, setMost] = useState(PAGE);
  const [done, setDone] = useState<string>();
  const rooms = query.data?.rooms ?? [];
  const all = rooms.flatMap((each) => each.machines.map((machine) => ({ ...machine, room: each })));
  const rows = all.filter((row) =>
    meetsFilter({ name: row.name, room: row.room.name, status: shownStatusOf(row) }, { room, status, search }),
  );
  return (
    <>
      <PageHeader title="Machines">
        <LinkButton href={room ? roomPage(room) : "/rooms"} icon={room ? DoorOpen : Plus}>
          {room ? "The room's policy" : "Add machines"}
        </LinkButton>
      </PageHeader>
      <p role="status" className="font-medium text-good empty:hidden">
        {done}
      </p>
      <Card flush>
        <Loaded query={query}>
          {() =>
            all.length === 0 ? (
              <Empty icon={Monitor} title="No machines yet">
                <p className="text-muted">Make a room, and then a token with which PCs join it.</p>
              </Empty>
            ) : (
              <>
                <Toolbar>
                  <SearchFilter name="search" label="Search by name" />
                  <SelectFilter
                    name="room"
                    label="Room"
                    all="All rooms"
                    choices={rooms.map(({ name }) => [name, name])}
                  />
                  <SelectFilter
                    name="status"
                    label="Status"
                    all="Any status"
                    choices={SHOWN_STATUSES.map((each) => [each, MACHINE_LOOKS[each].label])}
                  />
                  <span className="ml-auto text-muted">{countOf(rows.length, "machine")}</span>
                </Toolbar>
                <BulkActions
                  names={rows.map(({ name }) => name)}
                  rooms={rooms.map(({ name }) => name)}
                  onDone={setDone}
                />
                {rows.length === 0 ? (
                  <Empty title="No machine matches." />
                ) : (
                  <Table label="Machines" columns={COLUMNS} rows={rows.slice(0, most)} keyOf={({ name }) => name} />
                )}
                {rows.length > most && (
                  <div className="border-t border-line p-2 text-center">
                    <Button tone="quiet" onClick={() => setMost(most + 4 * PAGE)}>
                      Show more
                    </Button>
                  </div>
                )}
              </>
            )
          }
        </Loaded>
      </Card>
    </>
  );
}
