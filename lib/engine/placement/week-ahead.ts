import { Outlook } from "@/lib/matchmaker";
import { type Instant, SLOT_MS, SLOTS_PER_WEEK } from "@/lib/model";
import { roomNamed } from "../machines";
import { Pool } from "../pool";

export interface HourAhead {
  at: Instant;
  /** On the room's clock. Day 0 is Sunday. */
  day: number;
  hour: number;
  /** For a job that starts on the hour. */
  chance: number;
  arrivalsPerHour: number;
  hasClass: boolean;
  isClosed: boolean;
}

/** What placement believes of a room, for an admin to check. */
export function weekAhead(
  pool: Pool,
  name: string,
  seconds: number,
  now: Instant,
): { watchedHours: number; hours: HourAhead[] } {
  const room = roomNamed(pool, name);
  const habits = pool.knowledge.habitsOf(name);
  const outlook = new Outlook(room, habits, now);
  const slots = Array.from({ length: SLOTS_PER_WEEK }, (_, slot) => outlook.from + slot * SLOT_MS);
  const hours = slots
    .filter((at) => outlook.slotAt(at).ofWeek % 4 === 0)
    .map((at): HourAhead => {
      const ofWeek = outlook.slotAt(at).ofWeek / 4;
      const quarters = [0, 1, 2, 3].map((quarter) => at + quarter * SLOT_MS);
      return {
        at,
        day: Math.floor(ofWeek / 24),
        hour: ofWeek % 24,
        chance: outlook.oddsOf(at, seconds).chance,
        arrivalsPerHour:
          quarters.reduce(
            (sum, each) =>
              sum +
              (outlook.slotAt(each).stop || outlook.isClosedAt(each) ? 0 : outlook.visitsAt(each).arrivalsPerHour),
            0,
          ) / 4,
        isClosed: quarters.some((each) => outlook.isClosedAt(each)),
        hasClass: quarters.some((each) => outlook.slotAt(each).use.startsWith("class")),
      };
    });
  const tallies = Object.values(habits.tallies).flatMap((bySlot) => Object.values(bySlot));
  return { hours, watchedHours: tallies.reduce((sum, tally) => sum + tally[2], 0) };
}
