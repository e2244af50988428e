// How the pages and the CLI put sites and pilots into words.

import { countOf, formatBytes, formatSeconds, type PilotRecord, type PilotShape, type PilotState } from "@/lib/model";

export const formatDuration = (seconds: number | null): string => (seconds === null ? "–" : formatSeconds(seconds));

export const formatShare = (share: number | null): string => (share === null ? "–" : `${Math.round(100 * share)} %`);

export const pilotStatus = ({ state, hasFailed }: Pick<PilotRecord, "state" | "hasFailed">): PilotState | "failed" =>
  hasFailed ? "failed" : state;

export function describePilotShape({ nodes, coresPerNode, nodeMemoryMiB, minutes }: PilotShape): string {
  const time = minutes % 60 === 0 ? `${minutes / 60} h` : `${minutes} min`;
  return `${nodes > 1 ? `${nodes} × ` : ""}${countOf(coresPerNode, "core")}, ${formatBytes(nodeMemoryMiB * 1024 ** 2)}, ${time}`;
}
