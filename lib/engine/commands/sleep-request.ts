import { ALARM_SECONDS, type Instant, policyOptions } from "@/lib/model";
import { isFrozen } from "../attempts";
import { allAttemptsOn } from "../lines/membership";
import { reoffer, roomOf } from "../machines";
import { Pool } from "../pool";
import { neighboursOf, noteGoodWake } from "../power/wake-up";
import type { Machine, Sender } from "../state";

/** With Modern Standby, an agent that is meant to suspend its PC leaves that to Windows, so the portal cannot keep it awake. */
const dozesUnasked = (pool: Pool, machine: Machine): boolean =>
  machine.record.attributes.HasModernStandby === "true" &&
  policyOptions(roomOf(pool, machine).policy).sleep === "suspend";

/**
 * Lets a machine that is idle, or has only frozen jobs, sleep, unless it is the last that could wake its neighbours.
 * One that has none sets an alarm, or stays awake if it cannot.
 */
export function onSleepRequest(pool: Pool, sender: Sender, now: Instant): void {
  const machine = pool.machineOf(sender);
  if (!machine || !allAttemptsOn(machine).every(isFrozen)) return; // A launch is on its way.
  if (machine.offer?.reservation?.forecast.gathered.isWhole) return; // A gang waits only for others to wake.
  noteGoodWake(pool, machine);
  const neighbours = neighboursOf(pool, machine);
  const hasWaker = neighbours.some((other) => other.link.state === "online" && !dozesUnasked(pool, other));
  if (!hasWaker && machine.record.attributes.HasWakeTimers === "false") return;
  if (!hasWaker && neighbours.some(({ record }) => record.sleep !== null)) return;
  pool.tell(machine, { type: "sleep", alarmSeconds: hasWaker ? undefined : ALARM_SECONDS });
  Object.assign(machine.record, { sleep: { alarmAt: hasWaker ? null : now + ALARM_SECONDS * 1000 }, lastSeenAt: now });
  machine.link = { state: "asleep" };
  pool.journal.rows.machines.add(machine.record);
  reoffer(pool, machine);
}
