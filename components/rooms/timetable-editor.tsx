import { type ReactNode, useState } from "react";
import { api, useApi, useChange } from "@/lib/client/hooks";
import { timeOfDay } from "@/lib/model";
import type { ReplyOf } from "@/lib/protocol";
import { Button } from "../kit/button";
import { Loaded, Problem } from "../kit/feedback";
import { CheckField, TextField } from "../kit/field";
import { Card } from "../kit/layout";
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

export function TimetableCard({ room }: { room: string }): ReactNode {
  const query = useApi("getTimetable", { room });
  return (
    <Card title="Timetable">
      <Loaded query={query}>
        {(saved) => (
          <>
            <TimetableSource room={room} saved={saved} />
            <Weeks key={JSON.stringify(draftOf(saved))} room={room} saved={saved} />
          </>
        )}
      </Loaded>
    </Card>
  );
}

function Weeks({ room, saved }: { room: string; saved: Saved }): ReactNode {
  const [draft, setDraft] = useState(draftOf(saved));
  const save = useChange(async () => {
    const [hour = 0, minute = 0] = draft.reboot.split(":").map(Number);
    return api.call("setTimetable", {
      room,
      weekly: periodsIn(draft.classes),
      openingHours: draft.open && periodsIn(draft.open),
      rebootMinute: draft.reboot ? hour * 60 + minute : null,
    });
  });
  return (
    <>
      <WeekGrid label="Weekly classes" week={draft.classes} onChange={(classes) => setDraft({ ...draft, classes })} />
      <CheckField
        label="The room is locked at times"
        checked={draft.open !== null}
        onChange={({ target }) => setDraft({ ...draft, open: target.checked ? WORKING_WEEK : null })}
      />
      {draft.open && (
        <WeekGrid label="Opening hours" week={draft.open} onChange={(open) => setDraft({ ...draft, open })} />
      )}
      <div className="w-44">
        <TextField
          label="Daily restart"
          hint="Empty for none."
          type="time"
          value={draft.reboot}
          onChange={({ target }) => setDraft({ ...draft, reboot: target.value })}
        />
      </div>
      <Problem error={save.error} />
      {JSON.stringify(draft) !== JSON.stringify(draftOf(saved)) && (
        <div className="flex justify-end gap-2">
          <Button onClick={() => setDraft(draftOf(saved))}>Discard</Button>
          <Button tone="primary" disabled={save.isPending} onClick={() => save.mutate(undefined)}>
            Save the timetable
          </Button>
        </div>
      )}
    </>
  );
}
