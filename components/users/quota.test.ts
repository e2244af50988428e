import { expect, test } from "vitest";
import { quotaText } from "./quota";

test("a quota names cores, jobs and storage, which may be the pool's", () => {
  expect(quotaText({ maxCores: 2, maxOpenJobs: 1_000, maxStorageMiB: 5_120 }, 1_024)).toBe("2 cores, 1,000 jobs, 5 GB");
  expect(quotaText(undefined, 1_024)).toBe("1 GB (the pool's)");
  expect(quotaText(undefined, null)).toBe("");
});
