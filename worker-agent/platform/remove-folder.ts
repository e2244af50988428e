import { chmodSync, existsSync, lstatSync, readdirSync, unlinkSync } from "node:fs";
import { rmdir, unlink } from "node:fs/promises";
import { pace, SMALL_FILE_BYTES } from "../pacing";

/** Removes what a job has left, on any system but Windows. None of its processes may be running. */
export async function removeFolder(folder: string): Promise<void> {
  if (existsSync(folder)) await remove(Buffer.from(folder));
}

export const emptyFolder = (folder: string): Promise<void> => removeEntries(Buffer.from(folder));

const SLASH = Buffer.from("/");

/** Paths are bytes, since a job may make names that are not UTF-8. */
async function remove(path: Buffer): Promise<void> {
  await pace();
  const stats = lstatSync(path);
  if (!stats.isDirectory()) return stats.size > SMALL_FILE_BYTES ? unlink(path) : unlinkSync(path);
  // A job may leave folders that it has made read-only.
  if ((stats.mode & 0o700) !== 0o700) chmodSync(path, 0o700);
  await removeEntries(path);
  await rmdir(path); // It frees a block, for which some disks make it wait milliseconds.
}

async function removeEntries(folder: Buffer): Promise<void> {
  for (const name of readdirSync(folder, "buffer")) await remove(Buffer.concat([folder, SLASH, name]));
}
