import { chmodSync, lchownSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pace } from "../../pacing";
import type { Workspace } from "../../attempt/workspace";
import { dropKeys, holdsKeys } from "./keyrings";
import { tryLock } from "./lock";

/** A range that neither distributions nor systemd hand out, and that containers still map. */
export const FIRST_UID = 60_706;
const UID_COUNT = 477;

/** Without a sandbox every job is in this group, so that a folder can be closed to jobs and open to all others. */
export const JOBS_GID = FIRST_UID + UID_COUNT;

export const isJobUid = (uid: number): boolean => uid >= FIRST_UID && uid < FIRST_UID + UID_COUNT;
export const lockUid = (uid: number): Promise<(() => void) | undefined> => tryLock(`uid/${uid}`);

let next = Math.floor(Math.random() * UID_COUNT);

export interface LockedUid {
  uid: number;
  release: () => void;
}

/** A uid that no other job on the machine has, until it is released. One that holds keys is cleared for its next turn. */
export async function lockFreeUid(isFree: (uid: number) => boolean = () => true): Promise<LockedUid> {
  for (let tried = 0; tried < UID_COUNT; tried++) {
    const uid = FIRST_UID + (next++ % UID_COUNT);
    const release = await lockUid(uid);
    if (!release) continue;
    if (holdsKeys(uid)) await dropKeys(dropPrivileges(uid));
    else if (isFree(uid)) return { uid, release };
    release();
  }
  throw new Error(`All ${UID_COUNT} uids for jobs are in use.`);
}

/** Gives the workspace to such a uid. */
export async function takeUid(workspace: Workspace, isFree?: (uid: number) => boolean): Promise<LockedUid> {
  const locked = await lockFreeUid(isFree);
  try {
    await handOver(workspace, locked.uid);
    return locked;
  } catch (error) {
    locked.release();
    throw error;
  }
}

/** Its name inside a sandbox. */
export const jobAccountName = (uid: number): string => `job${uid}`;

/** What the lists in /etc need for the uids that jobs run under, since many programs fail for a user without a name. */
export function accountLines(): Record<"passwd" | "group", string> {
  const own = process.getuid?.() ?? 0;
  const uids = own === 0 ? Array.from({ length: UID_COUNT }, (_, offset) => FIRST_UID + offset) : [own];
  const gidOf = (uid: number): number => (uid === own ? (process.getgid?.() ?? uid) : uid);
  return {
    passwd: uids.map((uid) => `${jobAccountName(uid)}:x:${uid}:${gidOf(uid)}::/tmp:/bin/sh\n`).join(""),
    group: uids.map((uid) => `${jobAccountName(uid)}:x:${gidOf(uid)}:\n`).join(""),
  };
}

/** Copies of the machine's lists with those lines added. */
export function writeAccountFiles(folder: string): [copy: string, original: string][] {
  return Object.entries(accountLines()).map(([name, lines]) => {
    writeFileSync(join(folder, name), readFileSync(`/etc/${name}`, "utf8").replace(/\n?$/, "\n") + lines);
    chmodSync(join(folder, name), 0o644);
    return [join(folder, name), `/etc/${name}`];
  });
}

export async function handOver({ work, temp }: Workspace, uid: number): Promise<void> {
  const give = async (path: string, isFolder: boolean): Promise<void> => {
    await pace();
    for (const entry of isFolder ? readdirSync(path, { withFileTypes: true }) : [])
      await give(join(path, entry.name), entry.isDirectory());
    lchownSync(path, uid, uid);
  };
  for (const path of [temp, work]) await give(path, true);
}

/** A name is quicker than a number, which setpriv first looks for as a name in every one of the system's directories. */
export function dropPrivileges(account: number | string, group?: number): string[] {
  return [
    "/usr/bin/setpriv",
    `--reuid=${account}`,
    `--regid=${account}`,
    group === undefined ? "--clear-groups" : `--groups=${group}`,
    "--inh-caps=-all",
    "--no-new-privs",
  ];
}
