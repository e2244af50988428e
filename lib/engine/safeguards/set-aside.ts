import type { Instant, SetAside } from "@/lib/model";
import { reoffer } from "../machines";
import { Pool } from "../pool";
import type { Machine } from "../state";

const WAIT_MS = { first: 10 * 60_000, most: 24 * 3_600_000 };

function change(pool: Pool, machine: Machine, setAside: SetAside | null): void {
  machine.record.setAside = setAside;
  pool.journal.rows.machines.add(machine.record);
  reoffer(pool, machine);
}

/** It gets no job of any batch until its probe. */
export function putAside(pool: Pool, machine: Machine, reason: string, now: Instant, probes = 0): void {
  change(pool, machine, { reason, probes, until: now + Math.min(WAIT_MS.first * 2 ** probes, WAIT_MS.most) });
}

export function probeIfDue(pool: Pool, machine: Machine, now: Instant): void {
  const { setAside } = machine.record;
  if (setAside && setAside.until !== null && setAside.until <= now) change(pool, machine, { ...setAside, until: null });
}

export function failProbe(pool: Pool, machine: Machine, now: Instant): void {
  const { setAside } = machine.record;
  if (setAside?.until === null) putAside(pool, machine, setAside.reason, now, setAside.probes + 1);
}

export const takeBack = (pool: Pool, machine: Machine): void => change(pool, machine, null);
