import { lchown, readdir } from "node:fs/promises";
import { join } from "node:path";
import type { Workspace } from "../../workspace";
import { tryLock } from "./lock";

/** A range that neither distributions nor systemd hand out, and that containers still map. */
const [FIRST_UID, UID_COUNT] = [60_706, 478];

export const isJobUid = (uid: number): boolean => uid >= FIRST_UID && uid < FIRST_UID + UID_COUNT;
export const lockUid = (uid: number): Promise<(() => void) | undefined> => tryLock(`uid/${uid}`);

let next = Math.floor(Math.random() * UID_COUNT);

/** Gives the workspace to a uid that no other job on the machine has, for as long as `use` takes. */
export async function withOwnUid<Result>(
  workspace: Workspace,
  isFree: (uid: number) => boolean,
  use: (uid: number) => Promise<Result>,
): Promise<Result> {
  for (let tried = 0; tried < UID_COUNT; tried++) {
    const uid = FIRST_UID + (next++ % UID_COUNT);
    const release = await lockUid(uid);
    if (!release) continue;
    try {
      if (!isFree(uid)) continue;
      await handOver(workspace, uid);
      return await use(uid);
    } finally {
      release();
    }
  }
  throw new Error(`All ${UID_COUNT} uids for jobs are in use.`);
}

/** The streams too, or the job could not open /dev/stdout. */
async function handOver({ work, temp, stdout, stderr }: Workspace, uid: number): Promise<void> {
  const inputs = (await readdir(work, { recursive: true })).map((path) => join(work, path));
  await Promise.all([...inputs, work, temp, stdout, stderr].map((path) => lchown(path, uid, uid)));
}

export function dropPrivileges(uid: number): string[] {
  return [
    "/usr/bin/setpriv",
    `--reuid=${uid}`,
    `--regid=${uid}`,
    "--clear-groups",
    "--inh-caps=-all",
    "--no-new-privs",
  ];
}
