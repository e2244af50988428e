import { expect, test } from "vitest";
import { operations } from "@/lib/protocol";
import { hasWording, wordEntry } from "./wordings";

function read(action, target, fields) {
  const { sentence, settings } = wordEntry({ admin: "ada", action, target, detail: JSON.stringify(fields) });
  return [sentence, ...settings].join(" ");
}

test("every change that needs an admin has a wording", () => {
  const audited = Object.entries(operations).filter(
    ([, { adminOnly, method, changesNothing }]) => adminOnly && method !== "GET" && !changesNothing,
  );
  expect(audited.map(([name]) => name).filter((name) => !hasWording(name))).toEqual([]);
});

// These have only the fields that the first release stored, unless they are of a later operation.
test.each([
  [
    "setMachine",
    "machine pc-1",
    { admin: "draining", reason: "New fan." },
    "ada drained machine pc-1. Reason: New fan.",
  ],
  ["setMachine", "machine pc-1", { admin: "disabled" }, "ada disabled machine pc-1."],
  ["setMachine", "machine pc-1", { room: "Lab 2" }, "ada moved machine pc-1 to room Lab 2."],
  ["setMachine", "machine pc-1", { admin: "enabled", room: "b" }, "ada enabled machine pc-1 and moved it to room b."],
  [
    "setRoom",
    "room Lab 1",
    {
      preset: "night",
      options: { hoursFrom: 510, days: [1, 2], whileSignedIn: false, maxCores: 2, users: ["bo", "cy"] },
      start: "",
      energy: {},
    },
    "ada set the policy of room Lab 1. The preset is night. Office hours start at 08:30. Days with office hours: Mon, Tue. No job runs while somebody is signed in. Most cores: 2. It is kept for bo, cy. START is the preset's.",
  ],
  [
    "setRoom",
    "room a",
    { options: {}, energy: { busyWatts: 90 } },
    "ada set the figures for energy of room a. Watts when busy: 90.",
  ],
  ["setRoom", "room a", { isNew: true, timeZone: "UTC" }, "ada created room a. Time zone: UTC."],
  [
    "setTimetable",
    "room a",
    { weekly: [{ day: 1, from: 540, to: 600 }, "and 3 more"] },
    "ada changed the timetable of room a. Weekly classes: Mon 09:00-10:00, and 3 more.",
  ],
  ["setTimetable", "room a", { source: null }, "ada dropped the dated classes of room a."],
  [
    "setRules",
    null,
    { groups: [{ name: "bio", weight: 2, maxCores: null }] },
    "ada changed the pool's rules. Groups: bio (weight 2).",
  ],
  ["setRules", null, { groups: [], edits: ["removed the group bio"] }, "ada removed the group bio. Groups: none."],
  [
    "setShare",
    "user bo",
    { maxStorageMiB: 2_048, maxCores: null },
    "ada changed the share and quota of bo. Most storage: 2 GB. Most cores: no limit of its own.",
  ],
  ["setUser", "user bo", { isDisabled: true }, "ada disabled the account of bo."],
  [
    "createEnrolment",
    "room a",
    { uses: 1, validHours: 168 },
    "ada made a token that adds 1 machine to room a within 168 hours.",
  ],
  ["setSite", "site hpc", { isEnabled: false }, "ada disabled site hpc."],
  ["editJob", "job 3.1", { attributes: { JobPrio: "5" } }, "ada edited job 3.1. Attributes: JobPrio = 5."],
  ["holdBatch", "batch 3", { indices: [1, 2] }, "ada held some jobs of batch 3. Job numbers: 1, 2."],
  ["paintRoom", "room a", { newColour: "red" }, 'ada used "paint room" on room a. New colour: red.'],
])("%s of %s with %j", (action, target, fields, words) => {
  expect(read(action, target, fields)).toBe(words);
});

test("no action fails to be worded, whatever its entry lacks", () => {
  for (const action of Object.keys(operations)) expect(read(action, "thing 1", {})).toMatch(/^ada [^{}]+\.$/);
});
