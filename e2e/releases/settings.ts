// What admins and users set, for a release's recording. Each function gives the paths whose answers must stay.

import { ECHO } from "../testing/echo";
import { SSH_SITE } from "../testing/secrets";

const EVERYONE = { everyone: true, groups: [], users: [] };
const DAY_MS = 86_400_000;

const inDays = (days) => new Date(Date.now() + days * DAY_MS).toISOString();
const asInCalendars = (time) => time.replace(/[-:]|\.\d+/g, "");

export async function setUpRooms(pool) {
  const { api } = pool;
  await pool.cli("room", "set", "lab", "--policy", "dedicated");
  await pool.cli("room", "set", "library", "--policy", "classroom", "--freeze-hours", "2", "--no-tray-icon");
  await pool.cli("room", "set", "library", "--shared-folders", "/srv/campus", "--account", "admin=a123");
  await api.call("setRoom", { room: "library", timeZone: "Europe/London", energy: { busyWatts: 120 } });
  const lecture = [`DTSTART:${asInCalendars(inDays(3))}`, "DURATION:PT2H", "RRULE:FREQ=WEEKLY;COUNT=3", "UID:1"];
  const text = ["BEGIN:VCALENDAR", "BEGIN:VEVENT", ...lecture, "END:VEVENT", "END:VCALENDAR"].join("\r\n");
  await api.call("setTimetable", { room: "library", weekly: [{ day: 1, from: 540, to: 660 }], source: { text } });
  await api.call("closeRoom", { room: "library", from: inDays(30), to: inDays(31), reason: "Exams" });
  await api.call("createEnrolment", { room: "library", uses: 40 });
  return ["/rooms", "/rooms/library/timetable", "/enrolments"];
}

export async function setUpPool(pool) {
  const { api } = pool;
  await pool.cli("group", "set", "physics", "--weight", "3");
  await pool.cli("share", "set", "researcher", "--group", "physics", "--max-cores", "10");
  await api.call("setRules", { limits: [{ name: "licence", count: 2 }] });
  await api.call("setSite", SSH_SITE.request);
  await api.call("postNotice", { text: "The pool is off on Friday.", endsAt: inDays(7) });
  // With these checks off nothing is ever sent, and the webhook's host cannot exist.
  const checks = { darkMinutes: null, diskPercent: null, backupDays: null, certificateDays: null };
  await api.call("setAlerts", { ...checks, secrets: { webhook: "https://hooks.invalid/secret" } });
  const day = new Date(inDays(3)).getUTCDay();
  await api.call("setBackupSchedule", { schedule: { days: [day], time: "02:00", keep: 3 } });
  return ["/users", "/rules", "/sites/hpc", "/notice", "/alerts", "/audit"];
}

export async function setUpAccount({ api }) {
  await api.call("createToken", { label: "cron", days: 365 });
  await api.call("saveCredential", { address: "data.example.edu", kind: "password", name: "a123", secret: "hunter2" });
  await api.call("saveDraft", { form: "submit", text: JSON.stringify({ arguments: "half done, é" }) });
  const { id } = await api.call("createApplication", { definition: ECHO, files: [], sharing: EVERYONE });
  return ["/credentials", "/draft?form=submit", `/applications/${id}`];
}
