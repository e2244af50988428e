// How each action reads in the audit log. Entries are worded when they are read, so those of earlier releases read alike.

import { type AuditRecord, type BackupSchedule, backupScheduleText, countOf, listOf } from "@/lib/model";
import type { OperationName } from "@/lib/protocol";
import { type Fields, isFields, peopleOf, settingsOf, wordsOf } from "./settings";

/** What was done, as it follows the admin's name, and the fields that it leaves unsaid. Those are listed below it. */
type Wording = (target: string, fields: Fields) => string | [done: string, rest: Fields];

const jobsOf = (batch: string, indices: unknown): string => `${indices ? "some" : "the"} jobs of ${batch}`;
const onJobs =
  (verb: string): Wording =>
  (batch, fields) => [`${verb} ${jobsOf(batch, fields.indices)}`, fields];
const plainly =
  (verb: string): Wording =>
  (target, fields) => [`${verb} ${target}`, fields];
const nameIn = (target: string): string => target.replace(/^\w+ /, "");
const titleOf = ({ definition }: Fields): string => wordsOf(isFields(definition) ? definition.title : undefined);

const MACHINE_VERBS: Partial<Record<string, string>> = {
  draining: "drained",
  disabled: "disabled",
  enabled: "enabled",
};

/** `machines` is such as "machine pc-1". */
export function machineChange(machines: string, { admin, room, ...rest }: Fields, pronoun = "it"): [string, Fields] {
  const verb = MACHINE_VERBS[String(admin)];
  const move = room !== undefined && `moved ${verb ? pronoun : machines} to room ${wordsOf(room)}`;
  return [[verb && `${verb} ${machines}`, move].filter(Boolean).join(" and ") || `changed ${machines}`, rest];
}

const VERBS_OF_ACTIONS: Partial<Record<string, string>> = {
  drain: "drained",
  disable: "disabled",
  enable: "enabled",
  move: "moved",
  wake: "sent wake-ups to",
  revoke: "revoked",
};

const changeMachines: Wording = (_, { action, count, rooms, room, ...rest }) => {
  const from = Array.isArray(rooms) && rooms.length > 0 ? ` of ${listOf(rooms.map(wordsOf))}` : "";
  const to = room === undefined ? "" : ` to room ${wordsOf(room)}`;
  return [`${VERBS_OF_ACTIONS[String(action)] ?? "changed"} ${countOf(Number(count), "machine")}${from}${to}`, rest];
};

const ROOM_PARTS: Partial<Record<string, string>> = {
  timeZone: "time zone",
  parallel: "terms for parallel jobs",
  energy: "figures for energy",
  sharedFolders: "shared folders",
};

const setRoom: Wording = (room, { isNew, ...fields }) => {
  const given = Object.entries(fields).filter(
    ([key, value]) => key !== "etag" && !(isFields(value) && Object.keys(value).length === 0),
  );
  const parts = [...new Set(given.map(([key]) => ROOM_PARTS[key] ?? "policy"))];
  // The first release did not record whether a room was new, and "set" is true of both.
  return [
    isNew ? `created ${room}` : parts.length > 0 ? `set the ${listOf(parts)} of ${room}` : `saved ${room}`,
    fields,
  ];
};

const setRules: Wording = (_, { edits, ...fields }) => [
  Array.isArray(edits) && edits.length > 0 ? listOf(edits.map(wordsOf)) : "changed the pool's rules",
  fields,
];

const setTimetable: Wording = (room, { source, ...rest }) => {
  if (source === undefined) return [`changed the timetable of ${room}`, rest];
  return [
    source === null ? `dropped the dated classes of ${room}` : `took the timetable of ${room} from ${wordsOf(source)}`,
    rest,
  ];
};

const setUser: Wording = (user, { isDisabled, ...rest }) => [
  `${isDisabled === undefined ? "changed" : isDisabled ? "disabled" : "enabled"} the account of ${nameIn(user)}`,
  rest,
];

const setSite: Wording = (site, { isNew, ...fields }) => {
  const isSwitch = Object.keys(fields).join() === "isEnabled";
  if (isSwitch) return `${fields.isEnabled ? "enabled" : "disabled"} ${site}`;
  return [isNew ? `added ${site}` : `saved the settings of ${site}`, fields];
};

const WORDINGS: Partial<Record<OperationName | "enrolMachineAgain", Wording>> = {
  createUser: (user, fields) => [`made an account for ${nameIn(user)}`, fields],
  setUser,
  createPasswordLink: (user) => `made a link that sets the password of ${nameIn(user)}`,
  setShare: (user, fields) => [`changed the share and quota of ${nameIn(user)}`, fields],
  setRules,

  setMachine: machineChange,
  changeMachines,
  postNotice: (_, { text, endsAt }) => [
    `posted a notice to all users, until ${new Date(String(endsAt)).toUTCString()}`,
    { text },
  ],
  removeNotice: (_, fields) => ["removed the notice to all users", fields],
  revokeMachine: plainly("revoked"),
  wakeMachine: plainly("sent a wake-up to"),
  enrolMachineAgain: (machine, fields) => [`had made the token with which ${machine} enrolled again`, fields],

  setRoom,
  removeRoom: plainly("removed"),
  updateRoom: (room, { bundle }) =>
    `told the agents of ${room} to update to ${bundle ? "an uploaded" : "the portal's"} version`,
  setTimetable,
  closeRoom: (room, { dates, reason }) => [`closed ${room} ${wordsOf(dates)}`, reason ? { reason } : {}],
  reopenRoom: (room, { dates }) => `cancelled the closure of ${room} ${wordsOf(dates)}`,
  createEnrolment: (room, { uses, validHours }) =>
    `made a token that adds ${countOf(Number(uses), "machine")} to ${room} within ${countOf(Number(validHours), "hour")}`,
  endEnrolment: (token, { room }) =>
    `ended the enrolment token ${nameIn(token)}${room ? ` of room ${wordsOf(room)}` : ""}`,

  setSite,
  removeSite: plainly("removed"),
  testSite: plainly("tested"),
  cancelPilot: plainly("cancelled"),

  holdBatch: onJobs("held"),
  releaseBatch: onJobs("released"),
  cancelBatch: onJobs("cancelled"),
  editBatch: onJobs("edited"),
  rerunBatch: (batch, fields) => [`ran jobs of ${batch} again`, fields],
  reviseBatch: (batch) => `corrected ${batch}`,
  copyBatch: plainly("took a copy of"),
  setBatchTerms: plainly("changed the keeping or sharing of"),
  purgeBatch: plainly("deleted"),
  holdJob: plainly("held"),
  releaseJob: plainly("released"),
  cancelJob: plainly("cancelled"),
  editJob: plainly("edited"),
  rerunJob: (job) => `ran ${job} again`,
  reviseMatlabRun: (run) => `ran calls of MATLAB ${run} again`,
  copyMatlabRun: (run) => `took a copy of MATLAB ${run}`,

  createApplication: (_, fields) => [`created the application ${titleOf(fields)}`, { sharing: fields.sharing }],
  replaceApplication: (application, fields) => [
    `changed ${application}, ${titleOf(fields)}`,
    { sharing: fields.sharing },
  ],
  deleteApplication: plainly("deleted"),
  shareDataSet: (dataSet, fields) => `shared data set ${nameIn(dataSet)} with ${peopleOf(fields)}`,
  deleteDataSet: (dataSet, { version, force }) =>
    `removed ${version ? `version ${wordsOf(version)} of ` : ""}data set ${nameIn(dataSet)}${force ? ", and cancelled any batches that used it" : ""}`,
  buildSoftware: plainly("asked for builds of"),
  removeSoftware: plainly("deleted"),
  nameSoftware: (software, { name, ...rest }) => [`gave ${software} the name ${wordsOf(name)}`, rest],
  unnameSoftware: (software, { name }) => `took the name ${wordsOf(name)} from ${software}`,

  purgeUploads: (_, { user }) => `deleted the unused uploads of ${wordsOf(user)}`,
  tidyStorage: () => "deleted what the pool's rules no longer keep",
  takeBackup: () => "took a backup",
  startBackup: () => "began a backup to the portal's backup folder",
  setBackupSchedule: (_, { schedule }) =>
    isFields(schedule)
      ? `scheduled backups: ${backupScheduleText(schedule as unknown as BackupSchedule).replace("Every", "every")}, keeping ${wordsOf(schedule.keep)}`
      : "stopped the scheduled backups",
  setAlerts: (_, fields) => ["changed the alerts", fields],
  testAlerts: () => "sent a test of the alerts",
  applyPoolFile: (_, { file, changes }) => [`applied the pool's file ${wordsOf(file)}`, { changes }],
};

export const hasWording = (action: string): boolean => Object.hasOwn(WORDINGS, action);

/** An action with no wording of its own, such as one of a later release, is given by its name. */
const byName =
  (action: string): Wording =>
  (target, fields) => [
    `used "${action.replace(/[A-Z]/g, (capital) => ` ${capital.toLowerCase()}`)}"${target && ` on ${target}`}`,
    fields,
  ];

/** A sentence that says who did what, and one for each setting. */
export function wordEntry({ admin, action, target, detail }: Omit<AuditRecord, "at">): {
  sentence: string;
  settings: string[];
} {
  const wording = WORDINGS[action as OperationName] ?? byName(action);
  const worded = wording(target ?? "", JSON.parse(detail) as Fields);
  const [done, rest] = typeof worded === "string" ? [worded, {}] : worded;
  return { sentence: `${admin} ${done}.`, settings: settingsOf(rest) };
}
