import { Command } from "commander";
import { backupScheduleText, countOf, formatBytes, timeOfDay, USUAL_BACKUP_SCHEDULE } from "@/lib/model";
import type { ReplyOf } from "@/lib/protocol";
import { names, wholeNumber } from "../arguments";
import { connect } from "../connection";
import { askForSecret } from "../secret-input";
import { localTime, print, printJson, tell } from "../terminal";
import { days, minuteOfDay } from "../week-arguments";

function printAlerts({ emails, canMail, webhookHost, troubles, failures }: ReplyOf<"getAlerts">): void {
  const recipients = [...emails, ...(webhookHost ? [`the webhook at ${webhookHost}`] : [])];
  print(recipients.length > 0 ? `Alerts go to ${recipients.join(", ")}.` : "Nobody is told of trouble.");
  if (emails.length > 0 && !canMail) tell("No e-mail can be sent until the portal is started with GLEANER_SMTP_URL.");
  for (const { to, fault } of failures) tell(`An alert could not be sent to ${to}, and will be tried again. ${fault}`);
  if (troubles.length === 0) print("Nothing is wrong.");
  for (const { since, cause, action } of troubles) print(`${localTime(since)}  ${cause} ${action}`);
}

export const alerts = new Command("alerts").description("see the pool's troubles, and choose who is told of them");

alerts
  .command("list", { isDefault: true })
  .description("show the present troubles")
  .option("--json", "print JSON")
  .action(async ({ json }: { json?: boolean }) => {
    (json ? printJson : printAlerts)(await connect().call("getAlerts", {}));
  });

alerts
  .command("set")
  .description("choose who is told")
  .option("--email <addresses>", 'the addresses to tell, separated by commas, or "none"', names)
  .option("--webhook", "ask for a webhook's address, or read it from standard input")
  .option("--no-webhook", "remove the webhook")
  .action(async ({ email, webhook }: { email?: string[]; webhook?: boolean }) => {
    const address = webhook ? await askForSecret("The webhook's address") : null;
    if (address === "") throw new Error("No address was given. To remove the webhook, use --no-webhook.");
    const emails = email?.filter((each) => each.toLowerCase() !== "none");
    printAlerts(
      await connect().call("setAlerts", { emails, ...(webhook !== undefined && { secrets: { webhook: address } }) }),
    );
  });

alerts
  .command("test")
  .description("send a test message to each address and to the webhook")
  .action(async () => {
    for (const { to, fault } of (await connect().call("testAlerts", {})).deliveries) {
      print(fault ? `Not sent to ${to}. ${fault}` : `Sent to ${to}.`);
      if (fault) process.exitCode = 1;
    }
  });

interface ScheduleOptions {
  at?: number;
  days?: number[];
  keep?: number;
  off?: boolean;
  json?: boolean;
}

export const backupSchedule = new Command("backup-schedule")
  .description("show or set when the portal takes backups by itself")
  .option("--at <time>", "the time of day, such as 02:00, on the portal's clock", minuteOfDay)
  .option("--days <days>", "the days of the week, such as mon-fri (default: every day)", days)
  .option("--keep <number>", "how many backups to keep (default: 7)", wholeNumber(1, 1_000))
  .option("--off", "stop the schedule, and keep the backups that there are")
  .option("--json", "print JSON")
  .action(async ({ json, off, at, ...given }: ScheduleOptions) => {
    const client = connect();
    const change = { ...given, ...(at !== undefined && { time: timeOfDay(at) }) };
    let backups = await client.call("getBackups", {});
    if (off || Object.keys(change).length > 0) {
      const schedule = off ? null : { ...(backups.schedule ?? USUAL_BACKUP_SCHEDULE), ...change };
      backups = await client.call("setBackupSchedule", { schedule });
    }
    (json ? printJson : printBackups)(backups);
  });

function printBackups({ schedule, timeZone, folder, isOnDataDisk, fault, files }: ReplyOf<"getBackups">): void {
  print(
    schedule
      ? `${backupScheduleText(schedule)} (${timeZone}), the portal saves a backup in ${folder}. It keeps ${countOf(schedule.keep, "backup")}.`
      : "The portal takes no backups by itself.",
  );
  for (const { name, sizeBytes } of files) print(`${name}  ${formatBytes(sizeBytes)}`);
  if (fault) tell(`The latest backup went wrong. ${fault}`);
  if (schedule && isOnDataDisk)
    tell("That folder is on the same disk as the pool. Start the portal with --backup-folder to name one on another.");
}
