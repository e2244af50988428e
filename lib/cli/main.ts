// The command of a checkout or of the package, which has the admins' commands too.

import { createRequire } from "node:module";
import OFTEN_CALLED from "./one-file/often-called.json";
import type { Commands } from "./start";
import { HIDDEN_COMMANDS, USER_COMMANDS } from "./user-commands";

const ADMIN_COMMANDS: Commands = {
  serve: async () => (await import("./commands/serve")).serve,
  doctor: async () => (await import("./commands/doctor")).doctor,
  room: async () => (await import("./commands/room")).room,
  site: async () => (await import("./commands/site")).site,
  enrol: async () => (await import("./commands/enrol")).enrol,
  machine: async () => (await import("./commands/machine")).machine,
  revoke: async () => (await import("./commands/revoke")).revoke,
  notice: async () => (await import("./commands/notice")).notice,
  user: async () => (await import("./commands/user")).user,
  share: async () => (await import("./commands/shares")).share,
  group: async () => (await import("./commands/rules")).group,
  limit: async () => (await import("./commands/rules")).limit,
  config: async () => (await import("./commands/rules")).config,
  pool: async () => (await import("./commands/pool")).pool,
  backup: async () => (await import("./commands/backup")).backup,
  "backup-schedule": async () => (await import("./commands/alerts")).backupSchedule,
  restore: async () => (await import("./commands/backup")).restore,
  alerts: async () => (await import("./commands/alerts")).alerts,
  report: async () => (await import("./commands/reports")).report,
  trace: async () => (await import("./commands/reports")).trace,
  simulate: async () => (await import("./commands/simulate")).simulate,
};

// These start in about half the time from their own bundles, which are in the file beside this one.
if (OFTEN_CALLED.includes(process.argv[2] ?? "")) createRequire(import.meta.url)("./gleaner.cjs");
else
  await (
    await import("./start")
  ).start({
    groups: { "For users:": USER_COMMANDS, "For admins:": ADMIN_COMMANDS },
    hidden: HIDDEN_COMMANDS,
  });
