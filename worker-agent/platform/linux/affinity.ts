import { existsSync } from "node:fs";
import { readIfThere } from "./processes";

const TASKSET = "/usr/bin/taskset";

/** The start of a command that keeps to the last few of the agent's own cores. */
export function keepingTo(mostCores: number | null): string[] {
  if (mostCores === null || !existsSync(TASKSET)) return [];
  const list = /^Cpus_allowed_list:\s*(.*)/m.exec(readIfThere("/proc/self/status"))?.[1] ?? "0";
  const cores = list.split(",").flatMap((range) => {
    const [first = 0, last = first] = range.split("-").map(Number);
    return Array.from({ length: last - first + 1 }, (_, offset) => first + offset);
  });
  return [TASKSET, "--cpu-list", cores.slice(-mostCores).join(",")];
}
