// Isolation by uid alone, for root on a machine without bubblewrap.

import { lstat, mkdir } from "node:fs/promises";
import type { Exit } from "@/lib/model";
import { Fatal } from "../../errors";
import type { Workspace } from "../../workspace";
import type { Job } from "../platform";
import { commandLine, exitOf, killQuietly, start } from "../posix";
import { pollUntil, processesOf } from "./processes";
import { dropPrivileges, isJobUid, lockUid, withOwnUid } from "./uids";

/** Outside the agent's folder, since a job must be able to reach its own by its full path. */
export async function openAttemptsFolder(tag: string): Promise<string> {
  const folder = `/var/tmp/gleaner-${tag}`;
  await mkdir(folder, { recursive: true, mode: 0o711 });
  const stats = await lstat(folder);
  if (!stats.isDirectory() || stats.uid !== 0) throw new Fatal(`${folder} belongs to someone else. Remove it.`);
  return folder;
}

function endProcessesOf(uid: number): Promise<void> {
  return pollUntil(() => processesOf(uid).map(killQuietly).length === 0);
}

export function runUnderOwnUid(job: Job): Promise<Exit> {
  const { work, temp } = job.workspace;
  return withOwnUid(
    job.workspace,
    (uid) => processesOf(uid).length === 0,
    (uid) => {
      const child = start([...dropPrivileges(uid), "--pdeathsig=KILL", ...commandLine(job, work, temp)], {
        cwd: work,
        stdio: job.stdio,
      });
      return exitOf(child, job.signal).finally(() => endProcessesOf(uid));
    },
  );
}

export async function endLeftovers({ work }: Workspace): Promise<void> {
  const uid = (await lstat(work).catch(() => undefined))?.uid ?? 0;
  const release = isJobUid(uid) ? await lockUid(uid) : undefined;
  if (release) await endProcessesOf(uid).finally(release);
}
