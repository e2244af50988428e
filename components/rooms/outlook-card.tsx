import { type ReactNode, useState } from "react";
import { WEEKDAYS } from "@/lib/classad";
import { useApi } from "@/lib/client/hooks";
import { countOf, timeOfDay } from "@/lib/model";
import type { ReplyOf } from "@/lib/protocol";
import { Loaded } from "../kit/feedback";
import { Card } from "../kit/layout";
import { Segmented } from "../kit/segmented";
import { FROM_MONDAY } from "./week";

const LENGTHS = { "15": "15 min", "60": "1 h", "240": "4 h", "720": "12 h" };
const ROW = "grid grid-cols-[2.25rem_repeat(24,minmax(0,1fr))] items-center gap-px";

const percent = (chance: number): string => `${Math.round(chance * 100)} %`;

/** What placement believes of the room. */
export function OutlookCard({ room, timeZone }: { room: string; timeZone: string }): ReactNode {
  const [minutes, setMinutes] = useState<keyof typeof LENGTHS>("60");
  const query = useApi("getOutlook", { room, minutes: Number(minutes) }, { revision: 0 });
  return (
    <Card
      title="A job's chance to finish"
      aside={<Segmented label="Length of the job" choices={LENGTHS} value={minutes} onChange={setMinutes} />}
    >
      <Loaded query={query}>
        {({ hours, watchedHours }) => (
          <>
            <div className="space-y-px text-xs text-muted">
              <div aria-hidden className={ROW}>
                <span />
                {["00", "06", "12", "18"].map((hour) => (
                  <span key={hour} className="col-span-6">
                    {hour}
                  </span>
                ))}
              </div>
              {FROM_MONDAY.map((day) => (
                <Day key={day} name={WEEKDAYS[day] ?? ""} hours={hours.filter((each) => each.day === day)} />
              ))}
            </div>
            <p className="text-xs text-muted">
              By the hour at which it starts in {timeZone}, over the next seven days. A stronger colour means a better
              chance, and a dot marks a class. The estimate rests on the timetable and on{" "}
              {countOf(Math.round(watchedHours), "PC-hour")} of watching. Nothing is kept of who came, or to which PC.
            </p>
          </>
        )}
      </Loaded>
    </Card>
  );
}

function Day({ name, hours }: { name: string; hours: ReplyOf<"getOutlook">["hours"] }): ReactNode {
  const inOrder = [...new Map(hours.map((each) => [each.hour, each])).values()].sort(
    (one, other) => one.hour - other.hour,
  );
  const spoken = inOrder.map(({ chance, hasClass, isClosed }) =>
    isClosed ? "closed" : percent(chance) + (hasClass ? " with a class" : ""),
  );
  return (
    <div role="img" aria-label={`${name}, from midnight: ${spoken.join(", ")}`} className={ROW}>
      <span>{name.slice(0, 3)}</span>
      {inOrder.map(({ hour, chance, arrivalsPerHour, hasClass, isClosed }) => (
        <span
          key={hour}
          title={`${name} ${timeOfDay(hour * 60)}: ${isClosed ? "the room is closed." : `${percent(chance)}. An idle PC gets ${arrivalsPerHour.toFixed(2)} visitors an hour.`}`}
          className="grid h-6 place-items-center rounded-xs"
          style={{
            gridColumn: hour + 2,
            background: `color-mix(in srgb, var(--color-accent) ${Math.round(chance * 85)}%, var(--color-sunken))`,
          }}
        >
          {hasClass && <span className="size-1.5 rounded-full bg-owner" />}
        </span>
      ))}
    </div>
  );
}
