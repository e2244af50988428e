import { type Classes, formatCount, type Instant, LIMITS, type Period, Refusal, type Span } from "@/lib/model";
import { DAY } from "./wall-time";

const DAYS_BACK = 14;
const MINUTES_A_DAY = 1_440;

function merged<Part extends Span>(parts: Part[]): Part[] {
  const apart: Part[] = [];
  for (const part of parts.toSorted((one, other) => one.from - other.from)) {
    const last = apart.at(-1);
    if (last && part.from <= last.to) last.to = Math.max(last.to, part.to);
    else apart.push({ ...part });
  }
  return apart;
}

/** Gathers a room's classes, in any order, as a file is read. */
export class Bookings {
  /** Dated classes are kept only within it. */
  readonly window: Span;
  private readonly dated: Span[] = [];
  private readonly weekly: Period[] = [];

  constructor(now: Instant) {
    this.window = { from: now - DAYS_BACK * DAY, to: now + LIMITS.timetableDays * DAY };
  }

  addDated({ from, to }: Span): void {
    const within = { from: Math.max(from, this.window.from), to: Math.min(to, this.window.to) };
    if (within.from < within.to) this.dated.push(within);
    this.checkCount();
  }

  /** It may run past midnight. */
  addWeekly({ day, from, to }: Period): void {
    if (from < MINUTES_A_DAY) this.weekly.push({ day, from, to: Math.min(to, MINUTES_A_DAY) });
    if (to > MINUTES_A_DAY) this.addWeekly({ day: (day + 1) % 7, from: 0, to: to - MINUTES_A_DAY });
    this.checkCount();
  }

  classes(): Classes {
    const days = Array.from({ length: 7 }, (_, day) => this.weekly.filter((period) => period.day === day));
    return { weekly: days.flatMap(merged), dated: merged(this.dated) };
  }

  /** Before merging, so that the work of reading a file has a bound too. */
  private checkCount(): void {
    if (this.dated.length + this.weekly.length > LIMITS.classesPerRoom)
      throw new Refusal(
        "too-large",
        `A room may have at most ${formatCount(LIMITS.classesPerRoom)} classes in the next ${LIMITS.timetableDays} days. Choose one location, or give repeating classes an end.`,
      );
  }
}
