import { WEEKDAYS } from "@/lib/classad";

export const TROUBLE_KINDS = [
  "room-dark",
  "disk-filling",
  "backup-failed",
  "backup-overdue",
  "certificate-ending",
] as const;
export type TroubleKind = (typeof TROUBLE_KINDS)[number];

/** When something counts as trouble. Null turns that check off. */
export interface AlertLimits {
  darkMinutes: number | null;
  /** Rooms whose PCs are switched off as a matter of course. */
  ignoredRooms: string[];
  diskPercent: number | null;
  backupDays: number | null;
  certificateDays: number | null;
}

export const USUAL_ALERT_LIMITS: AlertLimits = {
  darkMinutes: 30,
  ignoredRooms: [],
  diskPercent: 90,
  // A day more than a week, so that a weekly backup is never late.
  backupDays: 8,
  certificateDays: 14,
};

export interface BackupSchedule {
  /** 0 is Sunday. */
  days: number[];
  /** Such as 02:00, on the portal's clock. */
  time: string;
  keep: number;
}

export const USUAL_BACKUP_SCHEDULE: BackupSchedule = { days: [0, 1, 2, 3, 4, 5, 6], time: "02:00", keep: 7 };

/** Such as "Every day at 02:00". */
export function backupScheduleText({ days, time }: BackupSchedule): string {
  const names = WEEKDAYS.filter((_, day) => days.includes(day));
  return `Every ${names.length === 7 ? "day" : new Intl.ListFormat("en-GB").format(names)} at ${time}`;
}
