"use client";

import { DoorOpen, Plus } from "lucide-react";
import { useRouter } from "next/navigation";
import type { ReactNode } from "react";
import { Button, TextLink } from "@/components/kit/button";
import { Empty, Loaded } from "@/components/kit/feedback";
import { SelectField, TextField } from "@/components/kit/field";
import { FormDialog } from "@/components/kit/form-dialog";
import { Badge, Card, PageHeader } from "@/components/kit/layout";
import { MACHINE_LOOKS } from "@/components/kit/state";
import { type Column, Table } from "@/components/kit/table";
import { countWith, type RoomSummary, roomPage, useOverview } from "@/components/pool/overview";
import { api } from "@/lib/client/hooks";
import { formatCount, type PolicyPreset } from "@/lib/model";
import { ClosureBadge } from "./closure-badge";
import { PRESET_WORDS } from "./presets";
import { TimeZoneField } from "./time-zone-field";

const COLUMNS: Column<RoomSummary>[] = [
  {
    heading: "Room",
    cell: ({ name, isSimulated }) => (
      <span className="wrap-anywhere">
        <TextLink href={roomPage(name)}>{name}</TextLink> {isSimulated && <Badge>Simulated</Badge>}{" "}
        <ClosureBadge room={name} />
      </span>
    ),
  },
  { heading: "Policy", cell: ({ preset }) => PRESET_WORDS[preset].label },
  { heading: "Machines", cell: ({ machines }) => formatCount(machines.length), numeric: true },
  ...(["working", "owner", "asleep", "faulty"] as const).map((status): Column<RoomSummary> => ({
    heading: MACHINE_LOOKS[status].label,
    cell: ({ machines }) => countWith(machines, status) || <span className="text-muted">–</span>,
    numeric: true,
    minor: true,
  })),
];

export function RoomList(): ReactNode {
  const query = useOverview();
  const router = useRouter();
  const create = async ({ name = "", preset, timeZone = "" }: Partial<Record<string, string>>): Promise<void> => {
    router.push(
      roomPage(
        (
          await api.call("setRoom", {
            room: name.trim(),
            preset: preset as PolicyPreset,
            timeZone: timeZone.trim(),
            etag: null,
          })
        ).name,
      ),
    );
  };
  return (
    <>
      <PageHeader title="Rooms" detail="A room's machines share a policy. Open one to change that, or to add machines.">
        <FormDialog
          trigger={
            <Button tone="primary" icon={Plus}>
              New room
            </Button>
          }
          title="New room"
          description="You can change its policy, and add its machines, next."
          action="Create"
          onValues={create}
        >
          <TextField label="Name" name="name" maxLength={64} required />
          <SelectField label="Policy" name="preset">
            {Object.entries(PRESET_WORDS).map(([preset, { label }]) => (
              <option key={preset} value={preset}>
                {label}
              </option>
            ))}
          </SelectField>
          <TimeZoneField
            name="timeZone"
            required
            defaultValue={Intl.DateTimeFormat().resolvedOptions().timeZone}
            hint="Where the room is. Its timetable and its office hours are in this zone."
          />
        </FormDialog>
      </PageHeader>
      <Card flush>
        <Loaded query={query}>
          {({ rooms }) =>
            rooms.length === 0 ? (
              <Empty icon={DoorOpen} title="No rooms yet">
                <p className="text-muted">Every machine is in a room, so start with one.</p>
              </Empty>
            ) : (
              <Table label="Rooms" columns={COLUMNS} rows={rooms} keyOf={({ name }) => name} />
            )
          }
        </Loaded>
      </Card>
    </>
  );
}
