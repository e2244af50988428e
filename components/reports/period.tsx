import { type ReactNode, useState } from "react";
import type { Instant } from "@/lib/model";
import { TextField } from "../kit/field";
import { setUrlState, useUrlField, useUrlState } from "../kit/url-state";

export interface Days {
  from: string;
  to: string;
}

const DAY_MS = 24 * 3_600_000;
const MOST_DAYS = 400;

export const dayOf = (at: Instant): string => new Date(at).toISOString().slice(0, 10);
export const dayName = (at: Instant): string =>
  new Date(at).toLocaleDateString("en-GB", { day: "numeric", month: "short", timeZone: "UTC" });

export const lastDays = (days: number): Days => ({
  from: dayOf(Date.now() - (days - 1) * DAY_MS),
  to: dayOf(Date.now()),
});

/** The last of them, if there are too many to draw. */
export function midnightsIn({ from, to }: Days): Instant[] {
  const count = Math.min((Date.parse(to) - Date.parse(from)) / DAY_MS + 1, MOST_DAYS);
  return Array.from({ length: count }, (_, number) => Date.parse(to) - (count - 1 - number) * DAY_MS);
}

const useUsualPeriod = (): Days => useState(() => lastDays(30))[0];

export function usePeriod(): Days {
  const usual = useUsualPeriod();
  return { from: useUrlState("from") ?? usual.from, to: useUrlState("to") ?? usual.to };
}

export function PeriodFields(): ReactNode {
  return (
    <div className="grid grid-cols-2 gap-4 sm:grid-cols-[10rem_10rem]">
      <DayField label="From" name="from" />
      <DayField label="To" name="to" />
    </div>
  );
}

function DayField({ label, name }: { label: string; name: keyof Days }): ReactNode {
  const field = useUrlField(name, useUsualPeriod()[name]);
  return (
    <TextField label={label} type="date" {...field} onChange={({ target }) => setUrlState({ [name]: target.value })} />
  );
}
