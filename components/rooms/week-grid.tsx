import { type PointerEvent, type ReactNode, useRef } from "react";
import { outcomeOf } from "@/components/kit/outcome";
import { WEEKDAYS } from "@/lib/classad";
import { FROM_MONDAY, hoursIn, painted, SLOT_MINUTES, textOfHours } from "./week";

const ROW = "grid items-center gap-x-3 grid-cols-[2.25rem_minmax(0,1fr)] sm:grid-cols-[2.25rem_minmax(0,1fr)_11.5rem]";

/** Each day's hours are typed, or dragged on the bar beside them. `week` has a text for each day, from Sunday. */
export function WeekGrid({
  label,
  week,
  onChange,
}: {
  label: string;
  week: string[];
  onChange: (week: string[]) => void;
}): ReactNode {
  return (
    <div role="group" aria-label={label} className="space-y-1">
      <p className="font-medium">{label}</p>
      <div aria-hidden className={`${ROW} text-xs text-muted`}>
        <span />
        <span className="flex justify-between">
          {["00", "06", "12", "18", "24"].map((hour) => (
            <span key={hour}>{hour}</span>
          ))}
        </span>
      </div>
      {FROM_MONDAY.map((day) => (
        <Day
          key={day}
          name={WEEKDAYS[day] ?? ""}
          text={week[day] ?? ""}
          onChange={(text) => onChange(week.with(day, text))}
        />
      ))}
      <p className="pt-1 text-xs text-muted">Drag along a day to mark or clear hours, or type them.</p>
    </div>
  );
}

function Day({ name, text, onChange }: { name: string; text: string; onChange: (text: string) => void }): ReactNode {
  const { value: hours = [], obstacle } = outcomeOf(() => hoursIn(text, name));
  const stroke = useRef<{ start: number; before: typeof hours } | undefined>(undefined);
  const minuteAt = ({ clientX, currentTarget }: PointerEvent): number => {
    const { left, width } = currentTarget.getBoundingClientRect();
    return Math.min(
      Math.max(Math.floor((((clientX - left) / width) * 1_440) / SLOT_MINUTES) * SLOT_MINUTES, 0),
      1_440 - SLOT_MINUTES,
    );
  };
  const drag = (event: PointerEvent): void => {
    if (!stroke.current) return;
    const { start, before } = stroke.current;
    const at = minuteAt(event);
    const isOn = !before.some(({ from, to }) => from <= start && start < to);
    onChange(textOfHours(painted(before, { from: Math.min(start, at), to: Math.max(start, at) + SLOT_MINUTES }, isOn)));
  };
  const press = (event: PointerEvent): void => {
    event.currentTarget.setPointerCapture(event.pointerId);
    stroke.current = { start: minuteAt(event), before: hours };
    drag(event);
  };
  return (
    <div className={`${ROW} gap-y-1`}>
      <span aria-hidden className="text-xs text-muted">
        {name.slice(0, 3)}
      </span>
      <div
        aria-hidden
        data-day={name}
        onPointerDown={press}
        onPointerMove={drag}
        onLostPointerCapture={() => (stroke.current = undefined)}
        className="relative h-7 cursor-crosshair touch-pan-y overflow-hidden rounded bg-sunken"
      >
        <Stretches hours={hours} look="bg-owner" />
        <HourLines />
      </div>
      <input
        aria-label={name}
        aria-invalid={obstacle !== undefined}
        value={text}
        placeholder="None"
        onChange={({ target }) => onChange(target.value)}
        className="h-7 min-w-0 rounded-md border border-edge bg-surface px-2 text-xs placeholder:text-muted aria-invalid:border-bad max-sm:col-start-2"
      />
    </div>
  );
}

/** Parts of a day, on a bar that stands for the whole of it. */
export function Stretches({ hours, look }: { hours: { from: number; to: number }[]; look: string }): ReactNode {
  return hours.map(({ from, to }) => (
    <span
      key={from}
      className={`absolute inset-y-0 ${look}`}
      style={{ left: `${from / 14.4}%`, width: `${(to - from) / 14.4}%` }}
    />
  ));
}

export function HourLines(): ReactNode {
  return (
    <span className="absolute inset-0 bg-[linear-gradient(to_left,var(--color-surface)_1px,transparent_1px)] bg-size-[calc(100%/24)]" />
  );
}
