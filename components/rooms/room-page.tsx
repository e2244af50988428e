"use client";

import { Monitor, RefreshCw, Trash2 } from "lucide-react";
import { useRouter } from "next/navigation";
import type { ReactNode } from "react";
import { Button, LinkButton } from "@/components/kit/button";
import { Confirm } from "@/components/kit/confirm";
import { Loaded, Problem } from "@/components/kit/feedback";
import { PageHeader } from "@/components/kit/layout";
import { TimeZone } from "@/components/kit/time";
import { AuditCard } from "@/components/reports/audit-log";
import { api, useAction, useApi, useChange } from "@/lib/client/hooks";
import { countOf, sharedFoldersOf } from "@/lib/model";
import { ClosureBadge } from "./closure-badge";
import { ClosuresCard } from "./closures-card";
import { EnergyCard } from "./energy-card";
import { EnrolmentCard } from "./enrolment";
import { OutlookCard } from "./outlook-card";
import { ParallelEditor } from "./parallel-editor";
import { PolicyEditor } from "./policy-editor";
import { PRESET_WORDS } from "./presets";
import { SharedFoldersCard } from "./shared-folders-card";
import { TimetableCard } from "./timetable-editor";

export function RoomPage({ name }: { name: string }): ReactNode {
  const query = useApi("listRooms", {});
  return (
    <Loaded query={query}>
      {({ rooms }) => {
        const room = rooms.find((each) => each.name === name);
        if (!room) return <Problem error={new Error(`There is no room ${name}.`)} />;
        return (
          <TimeZone value={room.timeZone}>
            <PageHeader
              title={name}
              detail={
                <>
                  {PRESET_WORDS[room.policy.preset].label} · Times are in {room.timeZone} <ClosureBadge room={name} />
                </>
              }
            >
              <RoomActions name={name} />
            </PageHeader>
            <PolicyEditor room={room} />
            <div className="grid items-start gap-4 xl:grid-cols-2">
              <TimetableCard room={room} />
              <div className="min-w-0 space-y-4">
                <ClosuresCard room={room} />
                <OutlookCard room={name} timeZone={room.timeZone} />
                <EnergyCard room={name} energy={room.energy} />
                <SharedFoldersCard room={name} terms={sharedFoldersOf(room)} />
              </div>
            </div>
            <ParallelEditor room={room} />
            <EnrolmentCard room={name} />
            <AuditCard target={`room ${name}`} />
          </TimeZone>
        );
      }}
    </Loaded>
  );
}

function RoomActions({ name }: { name: string }): ReactNode {
  const router = useRouter();
  const update = useAction("updateRoom");
  const remove = useChange(
    () => api.call("removeRoom", { room: name }),
    () => router.push("/rooms"),
  );
  return (
    <>
      <Problem error={update.error ?? remove.error} />
      {update.data && (
        <span role="status" className="text-muted">
          {countOf(update.data.machines, "agent")} will update when idle.
        </span>
      )}
      <LinkButton href={`/machines?room=${encodeURIComponent(name)}`} icon={Monitor}>
        Its machines
      </LinkButton>
      <Confirm
        question={`Update the agents of ${name}?`}
        consequence="Each replaces itself with the portal's version once it is idle. Running jobs are left to finish."
        action="Update them"
        onConfirm={() => update.mutate({ room: name })}
      >
        <Button icon={RefreshCw} disabled={update.isPending}>
          Update agents
        </Button>
      </Confirm>
      <Confirm
        question={`Remove ${name}?`}
        consequence="Its policy and its settings are deleted for good. The reports still count its jobs."
        about={{ kind: "room", name }}
        action="Remove the room"
        onConfirm={() => remove.mutate(undefined)}
      >
        <Button tone="danger" icon={Trash2}>
          Remove
        </Button>
      </Confirm>
    </>
  );
}
