import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { SSH_SITE } from "@/e2e/testing/secrets";
import * as engine from "@/lib/engine";
import { pc, poolOf } from "@/lib/engine/testing/story";
import { policyOptions, USUAL_ENERGY, USUAL_PARALLEL, USUAL_SITE } from "@/lib/model";
import { applyChanges, obstacleTo, rehearse } from "./apply";
import { differencesBetween, headingOf } from "./differences";
import { readPoolFile } from "./read";
import { settingsOf } from "./settings";
import { writePoolFile } from "./write";

const EXAMPLE = readFileSync(new URL("../../../examples/pool.yaml", import.meta.url), "utf8");

const exportOf = ({ pool, now }) => writePoolFile(settingsOf(pool, now));

function planFor({ pool, now }, text) {
  const before = settingsOf(pool, now);
  const { settings, source } = readPoolFile(text, "pool.yaml");
  const wanted = rehearse({ ...before, ...settings }, source, now);
  return { wanted, changes: differencesBetween(before, wanted) };
}

function apply(story, text) {
  const { changes, wanted } = planFor(story, text);
  return story.do((pool, _, now) => applyChanges(pool, changes, wanted, "admin", now));
}

/** Every setting has a value, and the texts are those that YAML would take for something else. */
function elaboratePool() {
  const story = poolOf();
  const week = [
    { day: 0, from: 0, to: 1_440 },
    { day: 1, from: 61, to: 125 },
  ];
  story.do(engine.onSetRules, {
    groups: [
      { name: "null", weight: 0.5, maxCores: 3 },
      { name: "None", weight: 1, maxCores: null },
    ],
    allowedHosts: ["*.example.edu"],
    uploadDays: null,
  });
  story.do(engine.onSetShare, { user: "007", factor: 5, group: "None", maxCores: 0, maxOpenJobs: 2, maxStorageMiB: 3 });
  story.room({
    name: "1.10",
    preset: "night",
    options: {
      ...policyOptions({ preset: "office" }),
      hoursTo: 1_440,
      days: [],
      schedule: week,
      users: ["no"],
      groups: ["null"],
    },
    ...{
      start: '!(Owner == "a: #b")',
      suspend: "true",
      continue: "1 &&\r\n  2 ",
      preempt: "false",
      kill: "0",
      rank: "-1",
      hibernate: '"RAM"',
    },
    timeZone: "America/New_York",
    parallel: { ...USUAL_PARALLEL, sizes: [2, 4] },
    energy: { ...USUAL_ENERGY, pricePerKWh: 1e-7 },
    sharedFolders: { paths: ["/shared"], sameNames: false, accounts: { bo: "0123" } },
  });
  // The clocks go back during this class, so 01:30 comes twice.
  const dated = [{ from: Date.UTC(2030, 10, 3, 5, 30), to: Date.UTC(2030, 10, 3, 6, 30) }];
  story.timetable("1.10", { weekly: week, dated, openingHours: [], rebootMinute: 0 });
  const closures = [{ from: Date.UTC(2030, 4, 1, 4), to: Date.UTC(2030, 4, 3, 4, 0, 7), reason: "~" }];
  story.do(engine.onSetClosures, { name: "1.10", closures });
  story
    .room({ name: "constructor" })
    .timetable("constructor", { feed: { url: "https://example.edu/TELLTALE", location: null, fault: null } });
  const { site, secrets, ...given } = SSH_SITE.request;
  const settings = {
    ...USUAL_SITE,
    ...given,
    nodeMemoryMiB: 9,
    queue: "none",
    attributes: { Rack: '"a"' },
    nodeSetup: ["a\n b", "", " #c"],
  };
  return story.do(engine.onSetSite, { name: site, settings, secrets, tagPrefix: "gl-", createdBy: "admin" });
}

test("an export has no secret, changes nothing in its own pool, and makes an empty pool the same", () => {
  const story = elaboratePool();
  const text = exportOf(story);
  expect(text).not.toContain("TELLTALE");
  expect(text).not.toContain(SSH_SITE.telltale);
  expect(planFor(story, text).changes).toEqual([]);

  const copy = apply(poolOf(), text);
  expect(settingsOf(copy.pool, copy.now)).toEqual(settingsOf(story.pool, story.now));
  expect([exportOf(copy.restart()), planFor(copy, text).changes]).toEqual([text, []]);
});

test("a change keeps the pool's secrets, unless it would send them elsewhere", () => {
  const story = elaboratePool();
  const secrets = () => [
    story.pool.sites.get("hpc").record.secrets,
    story.pool.rooms.get("constructor").timetable.feed.url,
  ];
  const before = secrets();
  apply(story, exportOf(story).replace("maxPilots: 10", "maxPilots: 2").replace("location: null", "location: Hall"));
  expect(secrets()).toEqual(before);
  apply(story, exportOf(story).replace("host: 127.0.0.1", "host: elsewhere.test"));
  expect(secrets()).toEqual([{}, before[1]]);
});

test("what is taken out of the file goes back to the usual, and the differences say so", () => {
  const story = apply(poolOf(), EXAMPLE);
  const text = EXAMPLE.replaceAll("physics", "science")
    .replace(/ +pricePerKWh.*\n/, "")
    .replace("tue 09", "wed 09")
    .replace(/sites:[^]*/, "sites:");
  expect(planFor(story, text).changes.map((each) => [headingOf(each), ...each.details].join(" | "))).toEqual([
    "remove the group physics",
    "add the group science | weight: 2",
    "change the share of amara | group: physics -> science",
    "change the room Library | timetable.weekly: add wed 09:00-11:00 | timetable.weekly: remove tue 09:00-11:00 | energy.pricePerKWh: 0.28 -> (not set)",
    "change the room Physics offices | options.groups: add science | options.groups: remove physics",
    "remove the site hpc",
  ]);
  expect(planFor(apply(story, text), text).changes).toEqual([]);
});

test("a room with machines is an obstacle, and a section that is left out stays", () => {
  const story = poolOf(pc("a"));
  const { changes, wanted } = planFor(story, "rooms: {}");
  expect(obstacleTo(story.pool, changes[0], wanted)).toMatch(/^lab still has 1 machine/);
  expect(planFor(story, "groups: {}").changes).toEqual([]);
});

test.each([
  ["CRLF and a BOM", (text) => `\ufeff${text.replaceAll("\n", "\r\n")}`],
  ["comments and blank lines", (text) => text.replaceAll("\n", "  # why\n\n")],
  ["other letter case", (text) => text.replace("preset: night", "Preset: Night").replace("amara:", "Amara:")],
  [
    "other spellings",
    (text) => text.replace('"0421"', "0421").replace("isEnabled: false", "isEnabled: No").replace("04:00", "4:00"),
  ],
])("a file with %s means the same", (_, edit) => {
  expect(planFor(apply(poolOf(), EXAMPLE), edit(EXAMPLE)).changes).toEqual([]);
});

test.each([
  ["idleMinutes: 10", "idleMinuts: 10", 'There is no key "idleMinuts" here. Did you mean idleMinutes?'],
  ["idleMinutes: 10", "idleMinutes: 1,5", 'idleMinutes must be a number such as 5 or 0.5, not "1,5".'],
  ["idleMinutes: 10", "idleMinutes: -1", "idleMinutes must be at least 0."],
  ["sleep: suspend", "idleMinutes: 5", "idleMinutes is given twice. It is also on line 24."],
  ["Physics offices:", "Library:", "Library is given twice. It is also on line 21."],
  ["preset: night", "preset: nigth", 'preset cannot be "nigth".'],
  ["    preset: night", "\tpreset: night", "This line is indented with a tab."],
  ["groups: [physics]", "groups: [physic]", 'The room Physics offices needs the group "physic"'],
  ["groups: [physics]", "groups: physics", "groups must be a list"],
  ['rank: TARGET.Owner == "amara"', "rank: 1 +", "The RANK expression cannot be used"],
  ['rank: TARGET.Owner == "amara"', "start: !Busy", "start begins with *, & or !"],
  ["reason: Exams", 'reason: "a\\0"', "reason holds a NUL"],
  ["- tue 09:00-11:00", "- tue 9-5", "weekly: The end is before the start."],
  ["to: 2040-05-25", "to: 25/05/2040", '"25/05/2040" is not a date.'],
  ["hpc:\n    kind: slurm", "hpc:", "hpc needs the key kind."],
])("a file with %j changed to %j is refused with its line", (right, wrong, message) => {
  const line = EXAMPLE.slice(0, EXAMPLE.indexOf(right)).split("\n").length;
  expect(() => planFor(poolOf(), EXAMPLE.replace(right, wrong))).toThrow(`pool.yaml:${line}: ${message}`);
});
