import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { mkdir, rm } from "node:fs/promises";
import { join } from "node:path";
import type { Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import pLimit from "p-limit";
import { type FileEntry, invalid, LIMITS } from "@/lib/model";
import { namingFullDisk } from "./disk-space";
import { type Blob, type Bounds, type Bytes, DamagedFile, receive, seal, verifier, writeWhole } from "./drafts";
import { FILE_NAME, type Backend, type StoredBlob } from "./backend";
import { unpackZip } from "./zip";

export type Listed = StoredBlob & { hash: string };

/**
 * The database's record of deletions that are under way. A request to delete cannot be called back, and a portal that
 * froze may send one long after it was replaced. So a name whose deletion was never seen to end is not used again:
 * that hash is then stored under a new generation, which is the id of its record.
 */
export interface Deletions {
  begin(hashes: string[]): Promise<Map<string, number>>;
  end(ids: number[]): Promise<void>;
}

export interface Sweep {
  /** Spares any that has been stored since the sweep began, and gives those that it deleted. */
  remove(files: Listed[], deletions: Deletions): Promise<Listed[]>;
  end(): void;
}

/** Files by their SHA-256. One is visible only when it is whole, checked and durable. */
export class Blobs {
  private readonly arriving = new Set<Blob>();
  private readonly leaving = new Map<string, Promise<unknown>>();
  private spared: Set<string> | undefined;

  private constructor(
    private readonly backend: Backend,
    private readonly generations: Map<string, number>,
  ) {}

  /** Drops what uploads were cut short when the last portal stopped. `generations` are the unfinished deletions. */
  static async open(backend: Backend, generations = new Map<string, number>()): Promise<Blobs> {
    await rm(backend.incoming, { recursive: true, force: true });
    await mkdir(backend.incoming, { recursive: true });
    return new Blobs(backend, generations);
  }

  put(
    source: Bytes,
    { hash: expected, limitBytes = LIMITS.fileBytes, admit }: { hash?: string } & Partial<Bounds> = {},
  ): Promise<Blob> {
    return this.keep(async (draft) => {
      const blob = await receive(source, draft, { limitBytes, admit });
      if (expected !== undefined && blob.hash !== expected)
        throw invalid("The file does not match its hash. It changed, or was damaged on the way.");
      return blob;
    });
  }

  putWhole(bytes: Uint8Array): Promise<Blob> {
    return this.keep((draft) => writeWhole(bytes, draft));
  }

  /** Takes over a file in the data folder. Nothing else may still be writing to it. */
  async adopt(path: string): Promise<Blob> {
    return this.settle(path, await seal(path));
  }

  /** The files in a stored zip. */
  unpack(hash: string, admit?: Bounds["admit"]): Promise<FileEntry[]> {
    return this.backend.withLocalCopy(this.nameOf(hash), (path) =>
      unpackZip(path, (source) => this.put(source, { admit })),
    );
  }

  /** Fails before its last bytes if the file no longer matches its hash, so that no reader takes it for whole. */
  read(hash: string): Readable {
    const checked = verifier(hash);
    this.backend
      .read(this.nameOf(hash))
      .then((source) => pipeline(source, checked))
      .catch((error: Error) => checked.on("error", () => {}).destroy(error)); // A later reader still gets it.
    return checked;
  }

  /** A small file, for a reader that checks it. */
  async readWhole(hash: string): Promise<Buffer> {
    return this.backend.readWhole(this.nameOf(hash));
  }

  /** As `read`, once its first bytes are in hand. Undefined if the file has gone, or is already seen to be damaged. */
  async beginReading(hash: string): Promise<Readable | undefined> {
    const bytes = this.read(hash);
    try {
      await once(bytes, "readable");
      return bytes;
    } catch (error) {
      if (error instanceof DamagedFile || (await this.backend.sizeOf(this.nameOf(hash))) === undefined)
        return undefined;
      throw error;
    }
  }

  /** Whatever is stored, right or wrong. Undefined if nothing is. */
  async readUnchecked(hash: string): Promise<{ sizeBytes: number; bytes: Readable } | undefined> {
    const sizeBytes = await this.backend.sizeOf(this.nameOf(hash));
    return sizeBytes === undefined ? undefined : { sizeBytes, bytes: await this.backend.read(this.nameOf(hash)) };
  }

  /** The rest of a file, for a reader that has its start and checks the whole. Undefined if it has no more, or has gone. */
  async readRest(hash: string, from: number): Promise<{ sizeBytes: number; bytes: Readable } | undefined> {
    const name = this.nameOf(hash);
    const sizeBytes = await this.backend.sizeOf(name);
    if (sizeBytes === undefined || from >= sizeBytes) return undefined;
    return { sizeBytes, bytes: await this.backend.read(name, { from, length: sizeBytes - from }) };
  }

  /** Unchecked, since only the whole file has a hash. */
  async slice(hash: string, from: number, length: number): Promise<Buffer> {
    return buffer(await this.backend.read(this.nameOf(hash), { from, length }));
  }

  async *list(): AsyncGenerator<Listed> {
    for await (const file of this.backend.list()) {
      const [, hash = "", generation = 0] = FILE_NAME.exec(file.name) ?? [];
      // A later generation is the work of a later portal.
      if (Number(generation) <= (this.generations.get(hash) ?? 0)) yield { ...file, hash };
    }
  }

  /** One at a time. */
  beginSweep(): Sweep {
    const spared = (this.spared = new Set(Array.from(this.arriving, ({ hash }) => hash)));
    return {
      remove: async (files, deletions) => {
        const toDelete = files.filter(({ hash }) => !spared.has(hash));
        const removal = this.remove(toDelete, deletions);
        const ended = removal.catch(() => {});
        for (const { hash } of toDelete) this.leaving.set(hash, ended);
        await removal.finally(() => this.leaving.clear());
        return toDelete;
      },
      end: () => (this.spared = undefined),
    };
  }

  private async remove(files: Listed[], deletions: Deletions): Promise<void> {
    if (files.length === 0) return;
    const ids = await deletions.begin([...new Set(files.map(({ hash }) => hash))]);
    try {
      await pLimit(8).map(files, ({ name }) => this.backend.remove(name));
    } catch (error) {
      for (const [hash, id] of ids) this.generations.set(hash, id);
      throw error;
    }
    await deletions.end([...ids.values()]);
  }

  private async keep(write: (draft: string) => Promise<Blob>): Promise<Blob> {
    const draft = join(this.backend.incoming, randomUUID());
    try {
      return await this.settle(draft, await write(draft));
    } catch (error) {
      await rm(draft, { force: true });
      throw namingFullDisk(error);
    }
  }

  private async settle(draft: string, blob: Blob): Promise<Blob> {
    this.arriving.add(blob);
    this.spared?.add(blob.hash);
    try {
      await this.leaving.get(blob.hash);
      await this.backend.take(draft, this.nameOf(blob.hash));
      return blob;
    } finally {
      this.arriving.delete(blob);
    }
  }

  private nameOf(hash: string): string {
    if (!/^[0-9a-f]{64}$/.test(hash)) throw invalid("That is not a SHA-256.");
    const generation = this.generations.get(hash);
    return generation ? `${hash}.${generation}` : hash;
  }
}
