import * as z from "zod";
import { type AlertLimits, type BackupSchedule, isMailAddress, TROUBLE_KINDS } from "@/lib/model";
import { count, roomName, text } from "../../common";
import { etag, expectedEtag, time } from "../schemas";
import { nothing, type Operation } from "./parts";

const limits = z.object({
  darkMinutes: z.number().min(0).max(525_600).nullable().describe("How long no PC of a room may answer."),
  ignoredRooms: z.array(roomName).max(1_000).describe("Those whose PCs are switched off as a matter of course."),
  diskPercent: z.number().min(1).max(100).nullable().describe("How full a disk of the portal's may be."),
  backupDays: z.number().positive().max(3_660).nullable().describe("How old the latest backup may be."),
  certificateDays: z.number().positive().max(3_660).nullable().describe("How long a certificate must have left."),
}) satisfies z.ZodType<AlertLimits>;

const emails = z
  .array(text(254).trim().refine(isMailAddress, "expected an e-mail address such as it-desk@example.edu"))
  .max(20);

const delivery = z.object({
  to: z.string().describe("An e-mail address, or the webhook's host."),
  fault: z.string().nullable().describe("Why the message could not be delivered."),
});

const alertsInFull = z
  .object({
    etag,
    emails,
    canMail: z.boolean().describe("Whether the portal has a mail server."),
    webhookHost: z.string().nullable().describe("The rest of its address is a secret, and is never shown."),
    limits: limits.describe("Null turns a check off."),
    troubles: z.array(
      z.object({
        id: z.string(),
        kind: z.enum(TROUBLE_KINDS),
        cause: z.string(),
        action: z.string(),
        since: time,
        toldTo: z.array(z.string()),
      }),
    ),
    failures: z.array(delivery).describe("The deliveries that have failed, and are being tried again."),
  })
  .meta({ id: "Alerts" });

const schedule = z
  .object({
    days: z.array(count.max(6)).min(1, "choose at least one day").max(7).describe("0 is Sunday."),
    time: z.string().regex(/^([01]\d|2[0-3]):[0-5]\d$/, "expected a time such as 02:00"),
    keep: count.min(1).max(1_000).describe("Older backups are deleted once a new one is known to be whole."),
  })
  .meta({ id: "BackupSchedule" }) satisfies z.ZodType<BackupSchedule>;

const backups = z
  .object({
    schedule: schedule.nullable(),
    timeZone: z.string().describe("The portal's, which the schedule goes by."),
    folder: z.string(),
    isOnDataDisk: z.boolean().describe("Whether losing the data folder's disk would lose these backups too."),
    nextAt: time.nullable(),
    latestAt: time.nullable().describe("Of any backup, also one that was downloaded."),
    isRunning: z.boolean(),
    fault: z.string().nullable().describe("What went wrong with the latest."),
    files: z.array(z.object({ name: z.string(), takenAt: time, sizeBytes: count })).describe("The newest first."),
  })
  .meta({ id: "Backups" });

export const alerts = {
  getAlerts: {
    method: "GET",
    path: "/alerts",
    summary: "The pool's present troubles, and who is told of them",
    adminOnly: true,
    response: alertsInFull,
  },
  setAlerts: {
    method: "PATCH",
    path: "/alerts",
    storage: "relief",
    summary: "Change who is told of trouble, and what counts as trouble",
    adminOnly: true,
    body: limits.partial().extend({
      etag: expectedEtag,
      emails: emails.optional(),
      secrets: z
        .object({ webhook: text(2_000).trim().nullable().describe("Its address. Null removes it.") })
        .optional(),
    }),
    response: alertsInFull,
  },
  testAlerts: {
    method: "POST",
    path: "/alerts/test",
    storage: "relief",
    summary: "Send a test message to each address and to the webhook",
    adminOnly: true,
    response: z.object({ deliveries: z.array(delivery) }),
  },
  getBackups: {
    method: "GET",
    path: "/backups",
    summary: "The schedule of backups, and those in the portal's backup folder",
    adminOnly: true,
    response: backups,
  },
  setBackupSchedule: {
    method: "PUT",
    path: "/backups/schedule",
    storage: "relief",
    summary: "Set when the portal takes backups, or with null stop it",
    adminOnly: true,
    body: z.object({ schedule: schedule.nullable() }),
    response: backups,
  },
  startBackup: {
    method: "POST",
    path: "/backups",
    storage: "records",
    summary: "Begin a backup to the portal's backup folder now",
    adminOnly: true,
    response: nothing,
  },
} as const satisfies Record<string, Operation>;
