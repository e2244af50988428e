import { expect, test } from "vitest";
import * as engine from "../index";
import { pc, poolOf } from "../testing/story";

const lab = () => poolOf(...["a", "b"].map((name) => pc(name, { cpus: 4, HasOpenMPI: true })));
const causes = (story, hasAccount) => engine.findConcerns(story.pool, story.now, hasAccount).map(({ cause }) => cause);
const withGroup = (story, maxCores = null) =>
  story.do(engine.onSetRules, { groups: [{ name: "bio", weight: 1, maxCores }] });
const ranks = (count) => `request_ranks = ${count}\nqueue`;

test.each([
  [
    "its user's quota",
    (story) => story.do(engine.onSetShare, { user: "amara", maxCores: 2 }),
    "request_cpus = 4\nqueue",
    "the job asks for 4 cores, and amara may use 2 at once",
  ],
  [
    "its group's quota",
    (story) => withGroup(story, 3).do(engine.onSetShare, { user: "amara", group: "bio" }),
    "request_cpus = 4\nqueue",
    "the job asks for 4 cores, and the group bio may use 3 at once",
  ],
  [
    "a limit on licences",
    (story) => story.do(engine.onSetRules, { limits: [{ name: "abaqus", count: 2 }] }),
    "concurrency_limits = abaqus:5\nqueue",
    "each job takes 5 of abaqus, and the pool has 2",
  ],
  [
    "a room's limit on cores",
    (story) => story.room({ options: { maxCores: 2 } }),
    "request_cpus = 4\nqueue",
    "the room lab gives jobs only 2 cores of a machine, and the job asks for 4",
  ],
  [
    "a room's START",
    (story) => story.room({ start: 'KeyboardIdle >= 0 && TARGET.Owner == "bo"' }),
    "queue",
    "the START expression of the room lab rules it out",
  ],
  [
    "the size of the machines",
    (story) => story,
    "request_cpus = 8\nqueue",
    "request_cpus rules out all 2 machines: the job asks for 8 cores, and the largest has 4 cores",
  ],
])("a job that can never run because of %s needs attention, and `why` agrees", (_, prepare, lines, because) => {
  const story = prepare(lab()).submit(lines);
  expect(story.running).toEqual({});
  expect(causes(story)).toEqual([`Batch 1 of amara cannot run, because ${because}`]);
  expect(story.why("1.0").summary).toBe(`Job 1.0 cannot run, because ${because}.`);
});

test("so does a job whose machines are all out of use, and `why` tells draining from disabled", () => {
  const story = lab()
    .do(engine.onSetMachine, { name: "a", admin: "draining" })
    .do(engine.onSetMachine, { name: "b", admin: "disabled" })
    .submit("queue");
  expect(causes(story)).toEqual([expect.stringContaining("every machine that could run it is disabled or draining")]);
  expect(story.why("1.0").summary).toContain("1 is draining and 1 is disabled");
  expect(causes(story.do(engine.onSetMachine, { name: "a", admin: "enabled" }))).toEqual([]);
});

test("so does a parallel job that is larger than its room, but not one that only has to wait", () => {
  const story = lab().submit("queue 8").submit(ranks(8)).submit(ranks(9));
  expect(causes(story)).toEqual([expect.stringMatching(/^Batch 3 of amara cannot run, because it needs 9 ranks/)]);
});

test("such jobs are found among others that run, and behind many batches that only wait", () => {
  const story = lab().submit("request_cpus = $(cores)\nqueue cores in (4, 4, 4, 16)");
  for (let count = 0; count < 15; count++) story.submit("queue");
  expect(causes(story.submit("request_memory = 1 TB\nqueue")).map((cause) => cause.split(",")[0])).toEqual([
    "Batch 17 of amara cannot run",
    "Batch 1 of amara has jobs that cannot run",
  ]);
});

test("work that waits for a PC that is off, or for its owner to leave, needs none", () => {
  const story = lab().room({ preset: "classroom" }).cutOff("a").sense("b", { signedInUsers: 1 }).submit("queue");
  expect([story.running, causes(story)]).toEqual([{}, []]);
});

test("a room that nobody may use needs attention", () => {
  const story = withGroup(lab()).room({ options: { groups: ["bio"] } });
  expect(causes(story)).toEqual([
    "Nobody may use the room lab, because it is kept for bio, and that group has no members",
  ]);
  expect(engine.tryPolicy(story.pool, { name: "lab" }, story.now)[0].starts).toBe("no");
  expect(causes(story.do(engine.onSetShare, { user: "bo", group: "bio" }))).toEqual([]);
  expect(causes(story, (user) => user !== "bo")).toEqual([
    expect.stringContaining("it is kept for bo, whose account is missing"),
  ]);
  expect(causes(story.room({ start: "false" }))).toEqual([expect.stringContaining("its START expression is false")]);
  expect(causes(story.room({ start: "ClockMin < 0" }))).toEqual([]);
});
