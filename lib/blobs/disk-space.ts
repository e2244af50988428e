import { statfsSync } from "node:fs";
import { formatBytes, isRefusal, messageOf, Refusal } from "@/lib/model";

const MiB = 1024 ** 2;
const ADVICE = "Tell an admin, or free some space with gleaner purge.";

/** Files stop first, and leave room for the database, which cannot refuse a commit and carry on. */
const SHARE_OF_RESERVE = { files: 1, database: 0.5 };

/** Refuses to eat into the disk's reserve: a twentieth of it, and from 64 MB to 1 GB. */
export function checkDiskSpace(folder: string, use: keyof typeof SHARE_OF_RESERVE, moreBytes = 0): void {
  const { bavail, blocks, bsize } = statfsSync(folder);
  const reserveBytes = Math.min(Math.max((blocks * bsize) / 20, 64 * MiB), 1024 * MiB);
  // A file system that has no size, as some remote ones say, cannot be judged.
  if (blocks > 0 && bavail * bsize - moreBytes < reserveBytes * SHARE_OF_RESERVE[use])
    throw new Refusal("no-space", `The portal's disk is full (${formatBytes(bavail * bsize)} left). ${ADVICE}`);
}

/** By its words, since an error from the database's thread has no code. */
export function namingFullDisk(error: unknown): unknown {
  const isFull = /ENOSPC|EDQUOT|no space left on device|disk quota exceeded/i.test(messageOf(error));
  return isFull && !isRefusal(error) ? new Refusal("no-space", `The portal's disk is full. ${ADVICE}`) : error;
}
