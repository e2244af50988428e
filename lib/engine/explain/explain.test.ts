import { expect, test } from "vitest";
import { onHold, onSetRoom } from "..";
import { onSetRules, onSetShare } from "../commands/set-rules";
import { pc, poolOf } from "../testing/story";

const campus = () =>
  poolOf(
    pc("a", { OpSys: "LINUX", KFlops: 900, HasMatlab: true }),
    pc("b", { OpSys: "WINDOWS", KFlops: 2_500, memoryMiB: 4_096 }),
  );

test.each([
  [
    "request_memory = 2 TB",
    "cannot run, because request_memory rules out all 2 machines: the job asks for 2 TB of memory, and the largest has 8 GB.",
  ],
  [
    "requirements = Cpus > 0 && KFlops >= 3000",
    "cannot run, because KFlops >= 3000 rules out all 2 machines: the nearest KFlops is 2500.",
  ],
  [
    'requirements = OpSys == "WINDOW"',
    'cannot run, because OpSys == "WINDOW" rules out all 2 machines: the nearest OpSys is "WINDOWS".',
  ],
  [
    "requirements = HasMatlb",
    "cannot run, because HasMatlb rules out all 2 machines: no machine has the attribute HasMatlb; did you mean HasMatlab?",
  ],
  [
    "requirements = HasMatlab && KFlops > 1000",
    "cannot run, because KFlops > 1000 rules out the only machine that meets the other conditions: the nearest KFlops is 900.",
  ],
  [
    "requirements = ClockMin < 480",
    "is waiting, because ClockMin < 480 rules out all 2 machines for now: the nearest ClockMin is 720.",
  ],
])("why a job with %s waits", (lines, sentence) => {
  expect(campus().submit(lines).why("1.0").summary).toBe(`Job 1.0 ${sentence}`);
});

test("the detail counts the machines for each clause", () => {
  expect(campus().submit("requirements = HasMatlab && KFlops > 9000").why("1.0").details).toEqual([
    "This condition is met by 1 of 2 machines: HasMatlab",
    "This condition is met by 0 of 2 machines: KFlops > 9000",
  ]);
});

test("a job that could run is told what the machines are doing, and who comes first", () => {
  const pool = campus().cutOff("b").submit("queue 5");
  expect(pool.why("1.3").summary).toBe(
    "Job 1.3 is waiting: of the 2 machines that suit it, 1 is busy and 1 is offline, and 2 jobs of amara's come first.",
  );
  expect(pool.submit("", { owner: "bo" }).why("1.1").summary).toContain("by fair share 1 other user comes first");
  expect(pool.do(onSetRoom, { name: "lab", start: "ClockMin < 0" }).why("1.1").summary).toContain(
    "1 is closed to it by its room's policy",
  );
  expect(pool.steer(onHold, "1.1").why("1.1").summary).toBe("Job 1.1 is held: Held by amara.");
});

test("B1: a request that no machine can meet is warned of at submission, with both numbers", () => {
  expect(campus().advice("request_memory = 2 TB")).toEqual([
    expect.stringMatching(/^job\.sub:3: .* 2 TB of memory, and the largest has 8 GB/),
  ]);
  expect(campus().advice("request_memory = $(Item) GB\nqueue in (1 2 4 16)")).toEqual([
    expect.stringContaining("16 GB"),
  ]);
});

test("a slip that rules nothing out is still pointed out, and a clause on the clock is not", () => {
  expect(campus().advice("rank = KFlop")).toEqual([
    "job.sub:3: rank: no machine has the attribute KFlop; did you mean KFlops?",
  ]);
  expect(campus().advice("requirements = ClockMin < 480")).toEqual([]);
});

test.each([
  [{ maxCores: 2 }, "request_cpus = 4", "the job asks for 4 cores, and amara may use 2 at once"],
  [{ group: "soil" }, "request_cpus = 4", "the job asks for 4 cores, and the group soil may use 3 at once"],
  [{}, "concurrency_limits = matlab:2", "each job takes 2 of matlab, and the pool has 1"],
])("a job that is over a limit all by itself cannot run: %j, %s", (terms, lines, cause) => {
  const pool = poolOf(pc("a", { cpus: 8 }))
    .do(onSetRules, { groups: [{ name: "soil", weight: 1, maxCores: 3 }], limits: [{ name: "matlab", count: 1 }] })
    .do(onSetShare, { user: "amara", ...terms });
  expect(pool.advice(lines)).toEqual([`job.sub:3: ${cause}`]);
  expect(pool.submit(lines).why("1.0").summary).toBe(`Job 1.0 cannot run, because ${cause}.`);
});
