import type { EnrolmentRecord } from "@/lib/model";
import { Pool } from "../pool";

/** Machines that have already joined stay. Gives how many tokens it has ended. */
export function onEndEnrolments(pool: Pool, isChosen: (enrolment: EnrolmentRecord) => boolean): number {
  const chosen = [...pool.enrolments.values()].filter((each) => each.usesLeft > 0 && isChosen(each));
  for (const enrolment of chosen) {
    enrolment.usesLeft = 0;
    pool.journal.rows.enrolments.add(enrolment);
  }
  return chosen.length;
}
