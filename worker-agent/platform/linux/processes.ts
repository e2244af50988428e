import { readdirSync, readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";

/** The real uid of a process, unless it is gone or only waiting to be reaped. */
export function uidOfLiving(pid: number): number | undefined {
  try {
    const status = readFileSync(`/proc/${pid}/status`, "utf8");
    const isDead = /^State:\s+[ZX]/m.test(status) && /^Threads:\s+[01]$/m.test(status);
    return isDead ? undefined : Number(/^Uid:\s+(\d+)/m.exec(status)?.[1]);
  } catch {
    return undefined;
  }
}

export function processesOf(uid: number): number[] {
  return readdirSync("/proc")
    .map(Number)
    .filter((pid) => pid > 0 && uidOfLiving(pid) === uid);
}

export async function pollUntil(isDone: () => boolean): Promise<void> {
  for (let pauseMs = 1; !isDone(); pauseMs = Math.min(2 * pauseMs, 200)) await sleep(pauseMs);
}

/** Oldest first. */
export function childrenOf(parent: number): number[] {
  const children = readdirSync("/proc")
    .map(Number)
    .filter((pid) => pid > 0)
    .flatMap((pid) => {
      const fields = statOf(pid);
      return Number(fields?.[1]) === parent ? [{ pid, startedAt: Number(fields?.[19]) }] : [];
    });
  return children.sort((one, other) => one.startedAt - other.startedAt || one.pid - other.pid).map(({ pid }) => pid);
}

/** The fields of `stat` from the state on. The name before them may hold spaces and brackets. */
function statOf(pid: number): string[] | undefined {
  try {
    const text = readFileSync(`/proc/${pid}/stat`, "utf8");
    return text.slice(text.lastIndexOf(")") + 2).split(" ");
  } catch {
    return undefined;
  }
}
