// What people call the fields of requests, for error messages and the audit log.

/** Those whose keys do not read well as words. Where a page has a label for one, this is the same. */
const NAMES: Record<string, string> = {
  accepts: "taking of parallel jobs",
  accounts: "accounts",
  allowedHosts: "hosts for URLs",
  asleepWatts: "watts when asleep",
  backupDays: "days without a backup",
  busyWatts: "watts when busy",
  carbonKgPerKWh: "kg of CO2 for a kWh",
  certificateDays: "days before a certificate ends",
  continue: "CONTINUE expression",
  cpus: "cores",
  darkMinutes: "minutes that a room may be dark",
  diskPercent: "percent that a disk may be full",
  email: "e-mail address",
  emails: "e-mail addresses",
  factor: "share factor",
  freezeHours: "hours that a job may stay frozen",
  from: "start",
  gigabits: "speed in Gbit/s",
  gpus: "GPUs",
  graceSeconds: "seconds to save",
  halfLifeHours: "half-life of past use in hours",
  hibernate: "HIBERNATE expression",
  historyDays: "days to keep a finished batch",
  hoursFrom: "start of office hours",
  hoursTo: "end of office hours",
  idleWatts: "watts when idle",
  indices: "job numbers",
  kill: "KILL expression",
  limits: "licence limits",
  maxLoad: "owner's load",
  maxOpenJobs: "most unfinished jobs",
  pollSeconds: "seconds between polls",
  portalUrl: "portal's address",
  preempt: "PREEMPT expression",
  pricePerKWh: "price of a kWh",
  rank: "RANK expression",
  rebootMinute: "time of the daily restart",
  serialMinutes: "longest serial job in minutes",
  sleepMinutes: "minutes before sleep",
  sshKey: "SSH key",
  start: "START expression",
  suspend: "SUSPEND expression",
  suspendMinutes: "suspended minutes",
  to: "end",
  uploadDays: "days to keep an unused upload",
  url: "address",
  validHours: "hours for which the token works",
  wakesPerMinute: "most wake-ups a minute",
  weekly: "weekly classes",
};

/** `maxRankMemoryMiB` is "most rank memory in MiB". */
export function fieldName(key: string): string {
  if (Object.hasOwn(NAMES, key)) return NAMES[key] ?? key;
  const [, stem = key, unit] = /^(.+?)([KM]iB)?$/.exec(key) ?? [];
  const words = stem.replace(/[A-Z]/g, (capital) => ` ${capital.toLowerCase()}`).replace(/^max /, "most ");
  return unit ? `${words} in ${unit}` : words;
}
