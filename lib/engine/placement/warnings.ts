import { checkpointingOf, clockText, type Instant, ORDINARY_STEPS } from "@/lib/model";
import { contained } from "../faults/contain";
import { Pool } from "../pool";
import { viewOf } from "../queueing";
import { takesSnapshots } from "../snapshots/orders";
import { machinesByRoomOf } from "./room-slots";

/** People come to a class a little early. */
export const WARNING_MS = 5 * 60_000;

export const STOP_WORDS = {
  class: "A class starts",
  reboot: "The room's PCs restart",
  closure: "The room closes",
  "office hours": "Office hours begin",
};

/**
 * Asks the jobs that can save their state to do so and leave, while there is still time to do it in. One that has snapshots takes
 * one and goes on, unless its PC is about to restart or its room to close.
 */
export function saveBeforeStops(pool: Pool, now: Instant): void {
  const isBlind = pool.rules.placement === "blind";
  for (const room of pool.rooms.values()) {
    const stop = room.isRemoved ? undefined : pool.knowledge.outlookOf(room, now).nextStop(now, now + WARNING_MS);
    if (!stop) continue;
    const reason = `${STOP_WORDS[stop.cause]} at ${clockText(room.timeZone, stop.at)}, so it was asked to save its state`;
    for (const attempt of (machinesByRoomOf(pool).get(room)?.machines ?? []).flatMap(({ attempts }) => [...attempts])) {
      if (attempt.isWarned || attempt.record.state !== "running") continue;
      attempt.isWarned = true;
      const { job } = attempt;
      const hasSnapshots = takesSnapshots(pool, attempt, now);
      const savesItself = (): unknown => checkpointingOf(viewOf(job), pool.contextAt(now));
      if (hasSnapshots && (isBlind || (stop.cause !== "reboot" && stop.cause !== "closure")))
        pool.tell(attempt.machine, { type: "take-snapshot", id: attempt.id });
      else if (hasSnapshots || (!isBlind && contained(pool, job.batch, ORDINARY_STEPS.glance, savesItself)))
        pool.tell(attempt.machine, { type: "vacate", id: attempt.id, reason });
    }
  }
}
