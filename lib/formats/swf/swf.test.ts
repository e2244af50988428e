import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { LIMITS } from "@/lib/model";
import { readSwf } from "./reader";
import { textOfTrace } from "./trace-file";
import { swfHeader, swfLine } from "./writer";

const line = ({ submit = 0, run = 60, cores = 1, asked = -1, user = 1 } = {}) =>
  `1 ${submit} -1 ${run} ${cores} -1 -1 ${asked} -1 -1 1 ${user} -1 -1 2 2 -1 -1\n`;
const job = {
  submitSeconds: 10,
  waitSeconds: 5,
  runSeconds: 100,
  cores: 4,
  requestedSeconds: 600,
  user: 3,
  outcome: "cancelled",
  isBackfill: true,
  isOnFastNetwork: false,
};

test("a job is written in whole seconds, and read back as it was", () => {
  expect(swfLine({ ...job, runSeconds: 99.6 }, 7)).toBe("7 10 5 100 4 -1 -1 4 600 -1 5 3 -1 -1 2 1 -1 -1\n");
  const unknown = { waitSeconds: null, requestedSeconds: null, user: null, outcome: null, isBackfill: null };
  const jobs = [job, { ...job, ...unknown, isOnFastNetwork: true }];
  expect(swfHeader(1_500)).toContain("; UnixStartTime: 1\n");
  expect(readSwf(swfHeader(0) + jobs.map(swfLine).join(""))).toEqual({ jobs, skipped: 0 });
});

test("another site's queues and partitions say nothing of backfill or networks", () => {
  expect(readSwf(`; Computer: Cluster\n${swfLine(job, 1)}`).jobs).toEqual([
    { ...job, isBackfill: null, isOnFastNetwork: null },
  ]);
});

test("jobs come in order of submission, without those that cannot be run", () => {
  const lines = [
    { submit: 9, run: 0.5 },
    { submit: 2, user: 2, run: 0 },
    { submit: 2, user: 3, cores: -1, asked: 8 },
    { run: -1 },
    { cores: -1 },
  ];
  expect(readSwf(lines.map(line).join(""))).toMatchObject({
    jobs: [
      { user: 2, runSeconds: 0 },
      { user: 3, cores: 8 },
      { user: 1, runSeconds: 0.5 },
    ],
    skipped: 2,
  });
});

test("tabs, CRLF, a byte-order mark, blank lines and comments change nothing", () => {
  const untidy = `\ufeff; Note\r\n\r\n  ${line().trim().replaceAll(" ", "\t")} ; first\r\n`;
  expect(readSwf(untidy)).toEqual(readSwf(line()));
});

test.each([
  [`; Note\r\n\r\n${line({ run: "1,5" })}`, /Line 3: Field 4 is "1,5"/],
  [`${line()}2 0 -1`, /Line 2: It has 3 fields/],
  ["; Note\n", /no jobs/],
  [line({ run: -1 }), /No job in the trace has/],
])("%j is refused", (text, message) => {
  expect(() => readSwf(text)).toThrow(message);
});

test("too many jobs are refused before any is read", () => {
  expect(() => readSwf("1\n".repeat(LIMITS.jobsPerTrace + 1))).toThrow(/at most 2,000,000 jobs/);
});

test("a file may be plain or gzipped, but not damaged or too large once unpacked", async () => {
  const packed = gzipSync(line());
  expect(await textOfTrace(new Blob([line()]))).toBe(line());
  expect(await textOfTrace(new Blob([packed]))).toBe(line());
  await expect(textOfTrace(new Blob([packed.subarray(0, 20)]))).rejects.toThrow(/damaged or cut short/);
  const members = Array(LIMITS.traceBytes / 2 ** 20 + 1).fill(gzipSync(Buffer.alloc(2 ** 20)));
  await expect(textOfTrace(new Blob([Buffer.concat(members)]))).rejects.toThrow(/at most 256 MB/);
});
