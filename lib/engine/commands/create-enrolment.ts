import { type EnrolmentRecord, Refusal } from "@/lib/model";
import type { Pool } from "../pool";

export function onCreateEnrolment(pool: Pool, enrolment: EnrolmentRecord): void {
  if (!pool.rooms.has(enrolment.room)) {
    throw new Refusal(
      "not-found",
      `There is no room ${enrolment.room}. Create it with: gleaner room set ${enrolment.room}`,
    );
  }
  pool.enrolments.set(enrolment.tokenHash, enrolment);
  pool.journal.rows.enrolments.add(enrolment);
}
