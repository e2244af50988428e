// Times when a room takes no jobs at all, such as a week of exams.

import type { Instant } from "../jobs/ids";
import { dateTimeText } from "../time/clock";

export interface Closure {
  from: Instant;
  to: Instant;
  /** Users see it, when they ask why a job waits. */
  reason: string | null;
}

export const MOST_CLOSURES = 100;

export const closureAt = (closures: Closure[] | undefined, at: Instant): Closure | undefined =>
  closures?.find(({ from, to }) => from <= at && at < to);

/** Such as "closed until Sat 16 Jan 2027, 00:00 Europe/London (Exams)". */
export const closedText = ({ to, reason }: Closure, timeZone: string): string =>
  `closed until ${dateTimeText(timeZone, to)} ${timeZone}${reason ? ` (${reason})` : ""}`;

/** Such as "from Mon 11 Jan 2027, 00:00 until Sat 16 Jan 2027, 00:00". */
export const closureDates = ({ from, to }: Pick<Closure, "from" | "to">, timeZone: string): string =>
  `from ${dateTimeText(timeZone, from)} until ${dateTimeText(timeZone, to)}`;
