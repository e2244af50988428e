import type { JobCounts, JobState } from "@/lib/model";

const MOST_TELLING: JobState[] = ["active", "queued", "held", "blocked", "failed", "cancelled"];

/** The one state that says most about a whole batch. */
export const stateOfBatch = (counts: JobCounts): JobState =>
  MOST_TELLING.find((state) => counts[state] > 0) ?? "succeeded";
