import type { Job } from "@/lib/protocol";

/** An active job that was sent ahead, or whose inputs are on their way, is not running yet. */
export function stateWordOf({ state, startedAt, changedAt }: Pick<Job, "state" | "startedAt" | "changedAt">): string {
  if (state !== "active") return state;
  return startedAt !== null && startedAt >= changedAt ? "running" : "starting";
}
