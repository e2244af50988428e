// The folder in which the portal keeps the backups that it takes by itself.

import { createWriteStream } from "node:fs";
import { mkdir, readdir, rename, rm, stat } from "node:fs/promises";
import { join } from "node:path";
import type { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { checkDiskSpace } from "@/lib/blobs";
import { type Instant, isRefusal } from "@/lib/model";
import { verifyBackup } from "./read";

export interface BackupFile {
  name: string;
  takenAt: Instant;
  sizeBytes: number;
  /** False if the pool had lost some of its files. */
  isComplete: boolean;
}

const NAME = /^(\d{4}-\d\d-\d\d)T(\d\d)(\d\d)(\d\d)Z(-incomplete)?\.tar$/;
const BYTES_BETWEEN_CHECKS = 8 * 1024 ** 2;

/** Names begin with the pool's id, so that a restored copy that shares the folder never deletes the original's backups. */
export class BackupFolder {
  private readonly prefix: string;

  constructor(
    readonly path: string,
    poolId: string,
  ) {
    this.prefix = `gleaner-${poolId.slice(0, 8)}-`;
  }

  /** The newest first. */
  async list(): Promise<BackupFile[]> {
    const files: BackupFile[] = [];
    for (const name of (await readdir(this.path)).sort().reverse()) {
      const [, day, hour, minute, second, flaw] = NAME.exec(name.slice(this.prefix.length)) ?? [];
      if (!day || !name.startsWith(this.prefix)) continue;
      const takenAt = Date.parse(`${day}T${hour}:${minute}:${second}Z`);
      files.push({ name, takenAt, sizeBytes: (await stat(join(this.path, name))).size, isComplete: !flaw });
    }
    return files;
  }

  /** The file gets its name once it has been read back. Gives the hashes of the files that the pool had lost. */
  async add(open: () => Promise<Readable>, now: Instant, signal: AbortSignal): Promise<string[]> {
    const draft = join(this.path, `${this.prefix}unfinished.part`);
    await mkdir(this.path, { recursive: true, mode: 0o700 });
    await rm(draft, { force: true });
    try {
      await pipeline(
        await open(),
        (chunks: AsyncIterable<Buffer>) => this.sparingReserve(chunks),
        createWriteStream(draft, { flags: "wx", mode: 0o600, flush: true }),
        { signal },
      );
      const lost = await verifyBackup(draft);
      const time = new Date(now).toISOString().slice(0, 19).replaceAll(":", "");
      await rename(draft, join(this.path, `${this.prefix}${time}Z${lost.length > 0 ? "-incomplete" : ""}.tar`));
      return lost;
    } finally {
      await rm(draft, { force: true });
    }
  }

  /** The newest complete backup stays in any case, since it may have the only copy of a file. */
  async keepNewest(count: number): Promise<void> {
    const files = await this.list();
    const complete = files.find(({ isComplete }) => isComplete);
    for (const file of files.slice(count)) if (file !== complete) await rm(join(this.path, file.name));
  }

  /** The disk may be the pool's own, which a backup must not fill. */
  private async *sparingReserve(chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
    let allowedBytes = 0;
    for await (const chunk of chunks) {
      if ((allowedBytes -= chunk.length) < 0) {
        this.checkRoomFor(BYTES_BETWEEN_CHECKS);
        allowedBytes = BYTES_BETWEEN_CHECKS;
      }
      yield chunk;
    }
  }

  private checkRoomFor(bytes: number): void {
    try {
      checkDiskSpace(this.path, "files", bytes);
    } catch (error) {
      throw isRefusal(error) ? new Error(`The disk of ${this.path} has no room for it.`) : error;
    }
  }
}
