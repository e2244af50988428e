// What counts as trouble. Each check is told which troubles are known already, because one ends only once it is
// plainly over: otherwise a figure that hovers at its limit, or a restart, would tell the admin again.

import { FAILURES_BEFORE_FLAG, type Machine, type Pool } from "@/lib/engine";
import {
  type AlertLimits,
  clockIn,
  closureAt,
  countOf,
  formatBytes,
  type Instant,
  type RoomRecord,
  type TroubleKind,
} from "@/lib/model";
import { type BackupState, dueAt } from "../backup/schedule";

export interface Trouble {
  /** The same for as long as the cause is. */
  id: string;
  kind: TroubleKind;
  cause: string;
  action: string;
}

export interface Disk {
  use: "data" | "backups";
  folder: string;
  usedBytes: number;
  freeBytes: number;
}

export interface Certificate {
  /** Null for the portal's own. */
  site: string | null;
  endsAt: Instant;
}

export interface Facts {
  pool: Pool;
  disks: Disk[];
  certificates: Certificate[];
  backups: BackupState;
  limits: AlertLimits;
  known: ReadonlySet<string>;
  now: Instant;
}

const MINUTE_MS = 60_000;
const DAY_MS = 24 * 60 * MINUTE_MS;
/** How far under its limit a disk must fall to be out of trouble. */
const DISK_MARGIN_PERCENT = 3;
/** Time enough for a large backup. */
const BACKUP_GRACE_MS = 6 * 60 * MINUTE_MS;

const utc = (at: Instant): string => `${new Date(at).toISOString().slice(0, 16).replace("T", " ")} UTC`;

export const findTroubles = (facts: Facts): Trouble[] => [
  ...darkRooms(facts),
  ...fillingDisks(facts),
  ...backupTroubles(facts),
  ...endingCertificates(facts),
];

/** A PC that sleeps is there, unless it has been called again and again and has not woken. */
const isThere = ({ link, record }: Machine): boolean =>
  link.state === "online" || (record.sleep !== null && record.failedWakes < FAILURES_BEFORE_FLAG);

function isOpen({ timeZone, timetable }: RoomRecord, at: Instant): boolean {
  if (closureAt(timetable.closures, at)) return false;
  const { day, minute } = clockIn(timeZone, at / 1000);
  return timetable.openingHours?.some((open) => open.day === day && open.from <= minute && minute < open.to) ?? true;
}

function machinesInUse(pool: Pool): Map<string, Machine[]> {
  const byRoom = new Map<string, Machine[]>();
  for (const machine of pool.machines.values()) {
    const { room, credentialHash, admin } = machine.record;
    if (machine.pilot || credentialHash === null || admin === "disabled") continue;
    const machines = byRoom.get(room) ?? [];
    machines.push(machine);
    byRoom.set(room, machines);
  }
  return byRoom;
}

function* darkRooms({ pool, limits, known, now }: Facts): Generator<Trouble> {
  if (limits.darkMinutes === null) return;
  const quietFrom = now - limits.darkMinutes * MINUTE_MS;
  for (const [name, machines] of machinesInUse(pool)) {
    const room = pool.rooms.get(name);
    if (!room || limits.ignoredRooms.includes(name) || machines.some(isThere)) continue;
    // An admin drains PCs in order to switch them off.
    if (machines.every(({ record }) => record.admin === "draining")) continue;
    const id = `room-dark:${name}`;
    const lastSeenAt = machines.reduce((latest, { record }) => Math.max(latest, record.lastSeenAt), 0);
    // PCs need time to find a portal that has just started, and to be switched on when their room opens.
    const expectedFrom = Math.max(pool.loadedAt, pool.reopenedAt.get(name) ?? 0);
    const isDark = Math.max(lastSeenAt, expectedFrom) <= quietFrom && isOpen(room, quietFrom) && isOpen(room, now);
    if (!isDark && !known.has(id)) continue;
    const which = machines.length === 1 ? "Its one PC has not" : `None of its ${countOf(machines.length, "PC")} has`;
    yield {
      id,
      kind: "room-dark",
      cause: `The room ${name} has gone dark. ${which} answered since ${utc(lastSeenAt)}.`,
      action: "Check the room's power and network, and that the agents are running.",
    };
  }
}

const DISK_ADVICE: Record<Disk["use"], string> = {
  data: "The portal refuses files when it is nearly full. See who stores most with gleaner storage users, keep finished batches for fewer days, or add space.",
  backups: "Backups fail when it is nearly full. Keep fewer of them, or add space.",
};

function* fillingDisks({ disks, limits, known }: Facts): Generator<Trouble> {
  if (limits.diskPercent === null) return;
  for (const { use, folder, usedBytes, freeBytes } of disks) {
    const id = `disk-filling:${use}`;
    const percent = (100 * usedBytes) / (usedBytes + freeBytes);
    if (percent >= limits.diskPercent - (known.has(id) ? DISK_MARGIN_PERCENT : 0))
      yield {
        id,
        kind: "disk-filling",
        cause: `The disk of ${folder} is ${Math.floor(percent)}% full, with ${formatBytes(freeBytes)} left.`,
        action: DISK_ADVICE[use],
      };
  }
}

function* backupTroubles({ backups, limits, known, pool, now }: Facts): Generator<Trouble> {
  const { fault, lacksFiles, latestAt, firstSeenAt, schedule } = backups;
  if (fault !== null) {
    // A lost file stays lost, and must not hide a later backup that fails altogether.
    yield {
      id: lacksFiles ? "backup-failed:lost-files" : "backup-failed",
      kind: "backup-failed",
      cause: `The latest backup went wrong. ${fault}`,
      action: lacksFiles
        ? "Check the disk or the bucket that has the pool's files. The last complete backup is kept."
        : "Correct the cause, and press Back up now on the Alerts page.",
    };
    if (!lacksFiles) return; // That it will also be overdue is the same cause.
  }
  const id = "backup-overdue";
  const due = dueAt(backups) ?? Infinity;
  const isLate = known.has(id) ? due <= now : Math.max(due, pool.loadedAt) + BACKUP_GRACE_MS <= now;
  const isOld = now - (latestAt ?? firstSeenAt) > (limits.backupDays ?? Infinity) * DAY_MS;
  if (isLate || isOld)
    yield {
      id,
      kind: id,
      cause: `A backup is overdue. ${latestAt === null ? "The portal has no record of any" : `The latest is from ${utc(latestAt)}`}.`,
      action: schedule
        ? "Press Back up now on the Alerts page, and look in the portal's log for what held it up."
        : "Set a schedule on the Alerts page, or run gleaner backup FILE.",
    };
}

function* endingCertificates({ certificates, limits, now }: Facts): Generator<Trouble> {
  if (limits.certificateDays === null) return;
  for (const { site, endsAt } of certificates) {
    if (endsAt - now > limits.certificateDays * DAY_MS) continue;
    const whose = site === null ? "The portal's certificate" : `The certificate of the site ${site}`;
    yield {
      id: site === null ? "certificate-ending" : `certificate-ending:${site}`,
      kind: "certificate-ending",
      cause: `${whose} ${endsAt > now ? "expires" : "expired"} at ${utc(endsAt)}.`,
      action:
        site === null
          ? "Agents and browsers cannot connect without it. Replace its files, which the portal takes up without a restart."
          : "No pilot can be sent there without it. Give a new one on the site's page.",
    };
  }
}
