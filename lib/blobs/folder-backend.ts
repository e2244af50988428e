import { createReadStream, type Stats } from "node:fs";
import { mkdir, open, readdir, readFile, rename, rm, stat } from "node:fs/promises";
import { dirname, join } from "node:path";
import type { Readable } from "node:stream";
import { FILE_NAME, relativePathOf, type Backend, type StoredBlob } from "./backend";

/** With Node's usual 64 KB, a large file costs the portal's thread more in calls than in bytes. */
const PIECE_BYTES = 256 * 1024;

export class FolderBackend implements Backend {
  readonly incoming: string;

  constructor(readonly place: string) {
    this.incoming = join(place, "incoming");
  }

  async take(draft: string, name: string): Promise<void> {
    const path = this.pathOf(name);
    if (await mkdir(dirname(path), { recursive: true })) await syncFolder(this.place);
    await rename(draft, path);
    await syncFolder(dirname(path));
  }

  read(name: string, range?: { from: number; length: number }): Promise<Readable> {
    const part = range && { start: range.from, end: range.from + range.length - 1 };
    return Promise.resolve(createReadStream(this.pathOf(name), { ...part, highWaterMark: PIECE_BYTES }));
  }

  readWhole(name: string): Promise<Buffer> {
    return readFile(this.pathOf(name));
  }

  async sizeOf(name: string): Promise<number | undefined> {
    return (await this.statOf(name))?.size;
  }

  withLocalCopy<Result>(name: string, use: (path: string) => Promise<Result>): Promise<Result> {
    return use(this.pathOf(name));
  }

  async *list(): AsyncGenerator<StoredBlob> {
    const folders = (await readdir(this.place).catch(unlessAbsent)) ?? [];
    for (const folder of folders.filter((name) => /^[0-9a-f]{2}$/.test(name))) {
      for (const name of await readdir(join(this.place, folder))) {
        const stats = FILE_NAME.test(name) && (await this.statOf(name));
        if (stats) yield { name, sizeBytes: stats.size };
      }
    }
  }

  remove(name: string): Promise<void> {
    return rm(this.pathOf(name), { force: true });
  }

  private statOf(name: string): Promise<Stats | undefined> {
    return stat(this.pathOf(name)).catch(unlessAbsent);
  }

  private pathOf(name: string): string {
    return join(this.place, relativePathOf(name));
  }
}

function unlessAbsent(error: NodeJS.ErrnoException): undefined {
  if (error.code !== "ENOENT") throw error;
  return undefined;
}

async function syncFolder(path: string): Promise<void> {
  if (process.platform === "win32") return; // It cannot open a folder, and NTFS journals a rename.
  const folder = await open(path, "r");
  await folder.sync().finally(() => folder.close());
}
