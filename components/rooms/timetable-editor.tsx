import type { ReactNode } from "react";
import { api, useApi, useChange } from "@/lib/client/hooks";
import { timeOfDay } from "@/lib/model";
import type { ReplyOf } from "@/lib/protocol";
import { Button } from "../kit/button";
import { Loaded, Problem } from "../kit/feedback";
import { CheckField, TextField } from "../kit/field";
import { Card, More } from "../kit/layout";
import { NewerVersion, saveUnlessChanged, useSharedDraft } from "../kit/shared-draft";
import { type WholeRoom } from "./read-room";
import { TermWeek } from "./term-week";
import { TimetableSource } from "./timetable-source";
import { periodsIn, weekOf } from "./week";
import { WeekGrid } from "./week-grid";

type Saved = ReplyOf<"getTimetable">;

const draftOf = ({
  weekly,
  openingHours,
  rebootMinute,
}: Saved): { classes: string[]; open: string[] | null; reboot: string } => ({
  classes: weekOf(weekly),
  open: openingHours && weekOf(openingHours),
  reboot: rebootMinute === null ? "" : timeOfDay(rebootMinute),
});

const WORKING_WEEK = weekOf([1, 2, 3, 4, 5].map((day) => ({ day, from: 8 * 60, to: 18 * 60 })));

export function TimetableCard({ room }: { room: WholeRoom }): ReactNode {
  const query = useApi("getTimetable", { room: room.name });
  return (
    <Card title="Timetable">
      <Loaded query={query}>
        {(saved) => (
          <>
            <TimetableSource room={room.name} saved={saved} />
            <TermWeek room={room} saved={saved} />
            <Weeks room={room.name} saved={saved} />
          </>
        )}
      </Loaded>
    </Card>
  );
}

function Weeks({ room, saved }: { room: string; saved: Saved }): ReactNode {
  const shared = useSharedDraft(draftOf(saved));
  const { draft, opened } = shared;
  const change = (part: Partial<typeof draft>): void => shared.setDraft((before) => ({ ...before, ...part }));
  const save = useChange(async () => {
    const [hour = 0, minute = 0] = draft.reboot.split(":").map(Number);
    const parts = {
      weekly: periodsIn(draft.classes),
      openingHours: draft.open && periodsIn(draft.open),
      rebootMinute: draft.reboot ? hour * 60 + minute : null,
    };
    const result = await saveUnlessChanged({
      what: "this timetable",
      opened,
      read: () => api.call("getTimetable", { room }),
      partOf: draftOf,
      write: ({ etag }) => api.call("setTimetable", { room, ...parts, etag }),
    });
    shared.noteSaved(draft, draftOf(result));
  });
  return (
    <>
      <More label="Edit the classes that repeat every week" open={saved.weekly.length > 0 || saved.dated.length === 0}>
        <WeekGrid label="Weekly classes" week={draft.classes} onChange={(classes) => change({ classes })} />
      </More>
      <CheckField
        label="The room is locked at times"
        checked={draft.open !== null}
        onChange={({ target }) => change({ open: target.checked ? WORKING_WEEK : null })}
      />
      {draft.open && <WeekGrid label="Opening hours" week={draft.open} onChange={(open) => change({ open })} />}
      <div className="w-44">
        <TextField
          label="Daily restart"
          hint="Empty for none."
          type="time"
          value={draft.reboot}
          onChange={({ target }) => change({ reboot: target.value })}
        />
      </div>
      <Problem error={save.error} />
      <NewerVersion of={shared} onChoice={save.reset} />
      {JSON.stringify(draft) !== JSON.stringify(opened) && (
        <div className="flex justify-end gap-2">
          <Button onClick={shared.discard}>Discard</Button>
          <Button tone="primary" disabled={save.isPending} onClick={() => save.mutate(undefined)}>
            Save the timetable
          </Button>
        </div>
      )}
    </>
  );
}
