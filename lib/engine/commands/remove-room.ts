import { countOf, Refusal } from "@/lib/model";
import { machinesIn, roomNamed } from "../machines";
import { Pool } from "../pool";
import { onEndEnrolments } from "./end-enrolments";

export function obstacleToRemovingRoom(pool: Pool, name: string): string | undefined {
  const members = machinesIn(pool, name).filter(({ record }) => record.credentialHash !== null);
  if (members.length === 0) return undefined;
  return `${name} still has ${countOf(members.length, "machine")}. Move or revoke them first.`;
}

/** Its enrolment tokens end with it. */
export function onRemoveRoom(pool: Pool, { name }: { name: string }): void {
  const room = roomNamed(pool, name);
  const obstacle = obstacleToRemovingRoom(pool, name);
  if (obstacle) throw new Refusal("conflict", obstacle);
  room.isRemoved = true;
  pool.journal.rows.rooms.add(room);
  onEndEnrolments(pool, (enrolment) => enrolment.room === name);
}
