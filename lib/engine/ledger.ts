import { type Instant, type LedgerEntry, type LedgerHours, NO_HOURS } from "@/lib/model";
import type { Attempt } from "./state";

const DAY_MS = 24 * 3_600_000;

/** Hours for the energy ledger that have yet to be committed. They are estimates, so a crash may lose a few minutes of them. */
export class Ledger {
  private readonly entries = new Map<string, LedgerEntry>();

  /** For all of an attempt's nodes, on the day that it ends. */
  addRun(attempt: Attempt, runSeconds: number, lostSeconds: number, now: Instant): void {
    const { id, owner } = attempt.job.batch.record;
    for (const { node, machine } of attempt.gang?.members ?? [attempt]) {
      if (machine.pilot) continue; // A site's energy is not the campus's, and is not known.
      const entry = this.entryFor(node.room, now, id, owner);
      const hoursPerSecond = node.resources.cpus / Math.max(machine.record.resources.cpus, node.resources.cpus) / 3600;
      entry.usefulHours += (runSeconds - lostSeconds) * hoursPerSecond;
      entry.evictedHours += lostSeconds * hoursPerSecond;
    }
  }

  addRest(room: string, idleHours: number, asleepHours: number, now: Instant): void {
    const entry = this.entryFor(room, now, 0, "");
    entry.idleHours += idleHours;
    entry.asleepHours += asleepHours;
  }

  /** One commit cannot write a row twice, so what is already in it is taken back and joined. */
  moveTo(rows: Set<LedgerEntry>): void {
    for (const { day, room, batchId, user, ...hours } of rows) {
      const entry = this.entryFor(room, day, batchId, user);
      for (const key of Object.keys(hours) as (keyof LedgerHours)[]) entry[key] += hours[key];
    }
    rows.clear();
    for (const entry of this.take()) rows.add(entry);
  }

  take(): LedgerEntry[] {
    const entries = [...this.entries.values()];
    this.entries.clear();
    return entries;
  }

  private entryFor(room: string, now: Instant, batchId: number, user: string): LedgerEntry {
    const day = now - (now % DAY_MS);
    const key = `${day} ${batchId} ${room}`;
    const entry = this.entries.get(key) ?? { day, room, batchId, user, ...NO_HOURS };
    this.entries.set(key, entry);
    return entry;
  }
}
