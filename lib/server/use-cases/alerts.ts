import { roomNamed } from "@/lib/engine";
import { invalid } from "@/lib/model";
import type { AlertSettings } from "../alerts";
import { areOnOneDisk } from "../alerts/readings";
import { checkWebhook, WHOSE_WEBHOOK } from "../alerts/webhook";
import { nextTryAt } from "../backup/schedule";
import { checkEtag, etagOf, oneEditAtATime } from "./etags";
import { type Call, timeText, type UseCase } from "./use-case";

export const getAlerts: UseCase<"getAlerts"> = async ({ alerts, mailer }) => {
  await alerts.look(Date.now());
  const { emails, webhook, limits } = alerts.settings;
  return {
    etag: etagOf(alerts.settings),
    emails,
    canMail: mailer.isSetUp,
    webhookHost: webhook?.host ?? null,
    limits,
    troubles: alerts.troubles.map((each) => ({
      ...each,
      since: timeText(each.since),
      toldTo: alerts.namesOfTold(each),
    })),
    failures: alerts.failedDeliveries(),
  };
};

export const setAlerts: UseCase<"setAlerts"> = async (call, { etag, emails, secrets, ...limits }) => {
  const { alerts, loop, log } = call;
  await oneEditAtATime(() => {
    const before = alerts.settings;
    checkEtag("the alerts", etag, etagOf(before));
    for (const room of limits.ignoredRooms ?? [])
      if (!before.limits.ignoredRooms.includes(room)) roomNamed(loop.pool, room);
    return alerts.change({
      emails: [...new Set(emails ?? before.emails)],
      webhook: secrets ? webhookAt(call, secrets.webhook) : before.webhook,
      limits: { ...before.limits, ...limits },
    });
  });
  const reply = await getAlerts(call, {});
  alerts.tell(Date.now()).catch((error: unknown) => log.error(error));
  return reply;
};

const webhookAt = ({ cipher }: Call, address: string | null): AlertSettings["webhook"] =>
  address ? { host: checkWebhook(address).host, address: cipher.encrypt(address, WHOSE_WEBHOOK) } : null;

export const testAlerts: UseCase<"testAlerts"> = async ({ alerts, caller }) => {
  const deliveries = await alerts.test(caller.name);
  if (deliveries.length === 0) throw invalid("There is nobody to tell. Give an e-mail address or a webhook first.");
  return { deliveries };
};

export const getBackups: UseCase<"getBackups"> = async ({ backups, dataFolder }) => {
  const { state, folder, isRunning } = backups;
  // The folder is made by the first backup, which also says if it cannot be used.
  const files = await folder.list().catch(() => []);
  return {
    schedule: state.schedule,
    timeZone: Intl.DateTimeFormat().resolvedOptions().timeZone ?? "UTC",
    folder: folder.path,
    isOnDataDisk: await areOnOneDisk(dataFolder, folder.path),
    nextAt: timeText(nextTryAt(state)),
    latestAt: timeText(state.latestAt),
    isRunning,
    fault: state.fault,
    files: files.map(({ name, takenAt, sizeBytes }) => ({ name, takenAt: timeText(takenAt), sizeBytes })),
  };
};

export const setBackupSchedule: UseCase<"setBackupSchedule"> = async (call, { schedule }) => {
  await call.backups.setSchedule(schedule && { ...schedule, days: [...new Set(schedule.days)].sort() }, Date.now());
  return getBackups(call, {});
};

/** It can take hours, so nobody waits for it. */
export const startBackup: UseCase<"startBackup"> = ({ backups, log }) => {
  backups.take(Date.now()).catch((error: unknown) => log.error(error));
  return Promise.resolve({});
};
