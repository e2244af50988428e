import { ChevronLeft, ChevronRight } from "lucide-react";
import { type ReactNode, useState } from "react";
import { Button } from "@/components/kit/button";
import { setUrlState, useUrlState } from "@/components/kit/url-state";
import { dateText, type Span } from "@/lib/model";
import type { ReplyOf } from "@/lib/protocol";
import type { WholeRoom } from "./read-room";
import { dateAt, daysOfWeek, type TermDay, weekShown } from "./term";
import { textOfHours } from "./week";
import { HourLines, Stretches } from "./week-grid";

const ROW = "grid items-center gap-x-3 grid-cols-[4.75rem_minmax(0,1fr)] sm:grid-cols-[4.75rem_minmax(0,1fr)_11.5rem]";

const spanOf = ({ from, to }: { from: string; to: string }): Span => ({ from: Date.parse(from), to: Date.parse(to) });

/** Any one week's classes and closures, as placement knows them. */
export function TermWeek({ room, saved }: { room: WholeRoom; saved: ReplyOf<"getTimetable"> }): ReactNode {
  const { timeZone } = room;
  const [openedAt] = useState(() => Date.now());
  const term = { timeZone, weekly: saved.weekly, dated: saved.dated.map(spanOf), closures: room.closures.map(spanOf) };
  const monday = weekShown(term, useUrlState("week"), openedAt);
  const days = daysOfWeek(term, monday);
  const show = (date: { toString(): string }): void => setUrlState({ week: date.toString() });
  const isBeforeRecord = (days[0]?.startsAt ?? 0) < Math.min(term.dated[0]?.from ?? 0, openedAt - 14 * 86_400_000);
  return (
    <div role="group" aria-label="Classes of one week" className="space-y-1">
      <div className="flex flex-wrap items-center gap-2 pb-1">
        <p role="status" className="grow font-medium">
          Week of {dateText(timeZone, monday.toDate(timeZone).getTime())}{" "}
          <span className="font-normal text-muted">in {timeZone}</span>
        </p>
        <div className="flex flex-wrap items-center gap-1">
          <Button
            tone="quiet"
            icon={ChevronLeft}
            aria-label="The week before"
            onClick={() => show(monday.add({ weeks: -1 }))}
          />
          <input
            type="date"
            aria-label="Go to the week of"
            className="h-8 w-30 rounded-md border border-edge bg-surface px-2 text-xs"
            onChange={({ target }) => target.value && show(target.value)}
          />
          <Button
            tone="quiet"
            icon={ChevronRight}
            aria-label="The week after"
            onClick={() => show(monday.add({ weeks: 1 }))}
          />
          <Button onClick={() => show(dateAt(openedAt, timeZone))}>This week</Button>
        </div>
      </div>
      <div aria-hidden className={`${ROW} text-xs text-muted`}>
        <span className="col-start-2 flex justify-between">
          {["00", "06", "12", "18", "24"].map((hour) => (
            <span key={hour}>{hour}</span>
          ))}
        </span>
      </div>
      <ul className="space-y-1">
        {days.map((day) => (
          <DayRow key={day.startsAt} name={dateText(timeZone, day.startsAt).replace(/ \d+$/, "")} day={day} />
        ))}
      </ul>
      {isBeforeRecord && (
        <p className="text-xs text-muted">
          Classes that were over two weeks before the timetable was read are not kept.
        </p>
      )}
    </div>
  );
}

function DayRow({ name, day: { classes, closed } }: { name: string; day: TermDay }): ReactNode {
  const closure = closed.length > 0 && `Closed ${textOfHours(closed).replace("00:00-24:00", "all day")}`;
  const text = [closure, textOfHours(classes)].filter(Boolean).join("; ");
  return (
    <li className={`${ROW} text-xs`}>
      <span className="text-muted">{name}</span>
      <span aria-hidden className="relative h-5 overflow-hidden rounded bg-sunken">
        <Stretches hours={closed} look="bg-edge" />
        <Stretches hours={classes} look="bg-owner" />
        <HourLines />
      </span>
      <span className={text ? "max-sm:col-start-2" : "text-muted max-sm:sr-only"}>{text || "No classes"}</span>
    </li>
  );
}
