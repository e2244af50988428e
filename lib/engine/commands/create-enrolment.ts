import type { EnrolmentRecord } from "@/lib/model";
import { roomNamed } from "../machines";
import type { Pool } from "../pool";

export function onCreateEnrolment(pool: Pool, enrolment: EnrolmentRecord): void {
  roomNamed(pool, enrolment.room);
  pool.enrolments.set(enrolment.tokenHash, enrolment);
  pool.journal.rows.enrolments.add(enrolment);
}
