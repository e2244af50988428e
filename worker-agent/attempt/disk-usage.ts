import { lstatSync, readdirSync, type Stats } from "node:fs";
import { readdir } from "node:fs/promises";
import { sep } from "node:path";
import { codeOf } from "../errors";
import { isSmallFolder, pace } from "../pacing";
import { isLink } from "../platform/symlinks";

export interface DiskUsage {
  /** What the files hold, which is the same on every file system. A job's request is compared with this. */
  bytes: number;
  /** What the disk has lost to them. It is far more for tiny files, empty folders and space that is only reserved. */
  allocatedBytes: number;
  /** Whether there was a folder that the agent may not read, as one that is not root can meet. */
  hasUnseenPart: boolean;
}

const BLOCK_BYTES = 512;
const SEPARATOR = Buffer.from(sep);

/** The disk that these files and folders take. A job changes its files meanwhile, so what has gone counts as nothing. */
export async function diskUsageOf(paths: string[]): Promise<DiskUsage> {
  const usage = { bytes: 0, allocatedBytes: 0, hasUnseenPart: false };
  for (const path of paths) await add(Buffer.from(path), usage, new Set());
  return usage;
}

/** Paths are bytes, since a job may make names that are not UTF-8. A file with several names counts once. */
async function add(path: Buffer, usage: DiskUsage, linked: Set<number>): Promise<void> {
  await pace();
  try {
    const stats = lstatSync(path);
    if (stats.isFile() && linked.has(stats.ino)) return;
    if (stats.isFile() && stats.nlink > 1) linked.add(stats.ino);
    if (stats.isFile()) usage.bytes += bytesOf(stats);
    usage.allocatedBytes += stats.blocks * BLOCK_BYTES;
    if (!stats.isDirectory() || isLink(path.toString(), stats)) return;
    const names = isSmallFolder(stats) ? readdirSync(path, "buffer") : await readdir(path, "buffer");
    for (const name of names) await add(Buffer.concat([path, SEPARATOR, name]), usage, linked);
  } catch (error) {
    usage.hasUnseenPart ||= codeOf(error) !== "ENOENT";
  }
}

/** The holes of a sparse file take no disk. */
const bytesOf = ({ size, blocks }: Stats): number => Math.min(size, blocks * BLOCK_BYTES);
