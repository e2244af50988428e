// The settings in an entry of the audit log, as short sentences. An entry is JSON from any release, so nothing in it is taken on trust.

import { WEEKDAYS } from "@/lib/classad";
import { capitalised, formatBytes, formatCount, listOf, timeOfDay } from "@/lib/model";
import { fieldName } from "@/lib/protocol";

export type Fields = Partial<Record<string, unknown>>;

export const isFields = (value: unknown): value is Fields =>
  typeof value === "object" && value !== null && !Array.isArray(value);

/** A value of any shape, without the punctuation of JSON. */
export function wordsOf(value: unknown): string {
  if (value === null || value === undefined || value === "") return "none";
  if (typeof value === "boolean") return value ? "yes" : "no";
  if (typeof value === "number") return formatCount(value);
  if (Array.isArray(value)) return value.map(wordsOf).join(", ") || "none";
  if (!isFields(value)) return value as string;
  const { name, ...rest } = value;
  const parts = Object.entries(rest).flatMap(([key, each]) =>
    each === null ? [] : `${fieldName(key)} ${wordsOf(each)}`,
  );
  return name === undefined
    ? parts.join(", ") || "none"
    : `${wordsOf(name)}${parts.length > 0 ? ` (${parts.join(", ")})` : ""}`;
}

const dayOf = (day: unknown): string => WEEKDAYS[Number(day)]?.slice(0, 3) ?? wordsOf(day);
const clockOf = (minute: unknown): string => (typeof minute === "number" ? timeOfDay(minute) : "none");
const itemsOf = (list: unknown): unknown[] => (Array.isArray(list) ? list : []);

/** A list that was cut short ends with a text such as "and 3 more". */
const periodsOf = (periods: unknown): string =>
  wordsOf(
    itemsOf(periods).map((each) =>
      isFields(each) ? `${dayOf(each.day)} ${clockOf(each.from)}-${clockOf(each.to)}` : each,
    ),
  );

const pairsOf = (record: unknown, between: string): string =>
  wordsOf(Object.entries(isFields(record) ? record : {}).map(([name, value]) => `${name}${between}${wordsOf(value)}`));

export function peopleOf(sharing: unknown): string {
  const { everyone, users, groups } = isFields(sharing) ? sharing : {};
  if (everyone) return "everyone";
  return (
    listOf([...itemsOf(users).map(wordsOf), ...itemsOf(groups).map((group) => `the group ${wordsOf(group)}`)]) ||
    "nobody else"
  );
}

const either = (yes: string, no: string) => (value: unknown) => (value ? yes : no);
const oneOf = (sentences: Record<string, string>) => (value: unknown) =>
  sentences[String(value)] ?? capitalised(wordsOf(value));
const keptFor = (what: string) => (days: unknown) =>
  `${what} are kept for ${days === null ? "ever" : `${wordsOf(days)} days`}`;
const expression = (name: string) => (text: unknown) =>
  text ? `${name} = ${wordsOf(text)}` : `${name} is the preset's`;

const SENTENCES: Record<string, (value: unknown) => string> = {
  preset: (preset) => `The preset is ${wordsOf(preset)}`,
  whileSignedIn: either("Jobs may run while somebody is signed in", "No job runs while somebody is signed in"),
  onBattery: either("Jobs may run on battery", "No job runs on battery"),
  trayIcon: either("PCs show a tray icon", "PCs show no tray icon"),
  interruption: oneOf({
    checkpoint: "When the owner returns, a job saves its state and leaves",
    suspend: "When the owner returns, a job is suspended",
    kill: "When the owner returns, a job is stopped at once",
  }),
  sleep: oneOf({ off: "An idle PC stays awake", suspend: "An idle PC sleeps", hibernate: "An idle PC hibernates" }),
  hoursFrom: (minute) => `Office hours start at ${clockOf(minute)}`,
  hoursTo: (minute) => `Office hours end at ${clockOf(minute)}`,
  days: (days) => `Days with office hours: ${wordsOf(itemsOf(days).map(dayOf))}`,
  schedule: (periods) => `Office hours: ${periods === null ? "the same on each day" : periodsOf(periods)}`,
  weekly: (periods) => `Weekly classes: ${periodsOf(periods)}`,
  openingHours: (periods) => (periods === null ? "The room is never locked" : `Opening hours: ${periodsOf(periods)}`),
  rebootMinute: (minute) => `Daily restart: ${clockOf(minute)}`,
  users: (users) =>
    itemsOf(users).length > 0 ? `It is kept for ${wordsOf(users)}` : "It is kept for no particular users",
  accepts: (value) =>
    value === null ? "The preset decides on parallel jobs" : `It takes ${value ? "" : "no "}parallel jobs`,
  overridesOwner: either("Parallel jobs stay when an owner returns", "Parallel jobs make way for owners"),
  sameNames: either("Users' accounts have their own names", "Only the listed users have accounts"),
  paths: (paths) => `Shared folders: ${wordsOf(paths)}`,
  accounts: (accounts) => `Accounts: ${pairsOf(accounts, " as ")}`,
  attributes: (attributes) => `Attributes: ${pairsOf(attributes, " = ")}`,
  historyDays: keptFor("Finished batches"),
  uploadDays: keptFor("Unused uploads"),
  isEnabled: either("It is enabled", "It is disabled"),
  isKept: either("It is kept however old it gets", "It is deleted when it gets old"),
  readers: (sharing) => `It can be seen by ${peopleOf(sharing)}`,
  steerers: (sharing) => `It can be steered by ${peopleOf(sharing)}`,
  sharing: (sharing) => `It is shared with ${peopleOf(sharing)}`,
  secrets: (names) => `Secrets that were set: ${wordsOf(itemsOf(names).map((name) => fieldName(String(name))))}`,
  ...Object.fromEntries(
    ["start", "suspend", "continue", "preempt", "kill", "rank", "hibernate"].map((key) => [
      key,
      expression(key.toUpperCase()),
    ]),
  ),
};

/** A sentence for each field. Fields that only group others give way to those. */
export function settingsOf(fields: Fields): string[] {
  return Object.entries(fields).flatMap(([key, value]) => {
    // The first release stored these.
    if (key === "etag") return [];
    if (Object.hasOwn(SENTENCES, key)) return `${SENTENCES[key]?.(value)}.`;
    if (isFields(value)) return settingsOf(value);
    const isSize = key.endsWith("MiB");
    const label = capitalised(fieldName(key).replace(/ in MiB$/, ""));
    if (value === null && key.startsWith("max")) return `${label}: no limit of its own.`;
    return `${label}: ${isSize && typeof value === "number" ? formatBytes(value * 1024 ** 2) : wordsOf(value).replace(/\.$/, "")}.`;
  });
}
