import type { LimitFunction } from "p-limit";
import type { Deletions, Listed, Sweep } from "@/lib/blobs";
import { Refusal } from "@/lib/model";
import type { Services } from "../services";

/** Each look reads every reference in the database, so it is made for many files at once. */
const FILES_PER_LOOK = 100_000;
const FILES_PER_DELETION = 200;

export interface Collected {
  files: number;
  sizeBytes: number;
}

type Parts = Pick<Services, "store" | "blobs" | "loop" | "pendingWork" | "deliveries" | "evidence">;

/**
 * Deletes the files that nothing refers to. A new reference is either to a file that has just been stored, which the
 * sweep spares, or to one that an attempt has delivered, or a copy of one that existed a moment ago. So a file goes
 * only if it has none both before and after the work that is under way has been written down.
 */
export class Collector {
  private pass: Promise<Collected> | undefined;
  isBackingUp = false;

  /** `inTurn` is shared with whatever deletes references. */
  constructor(
    private readonly parts: Parts,
    private readonly inTurn: LimitFunction,
  ) {}

  /** A pass that is under way may have looked already, so this waits for it, and makes another. */
  async collect(): Promise<Collected> {
    await this.pass?.catch(() => {});
    return (this.pass ??= this.sweep().finally(() => (this.pass = undefined)));
  }

  /** Until the function that it gives is called, no file is deleted that anything refers to from now on. */
  holdForBackup(): Promise<() => void> {
    return this.inTurn(() => {
      if (this.isBackingUp) throw new Refusal("conflict", "Another backup is being taken. Wait for it to end.");
      this.isBackingUp = true;
      return () => void (this.isBackingUp = false);
    });
  }

  private async sweep(): Promise<Collected> {
    const { blobs } = this.parts;
    const sweep = blobs.beginSweep();
    const total = { files: 0, sizeBytes: 0 };
    try {
      let files: Listed[] = [];
      for await (const file of blobs.list()) {
        files.push(file);
        if (files.length < FILES_PER_LOOK) continue;
        await this.remove(sweep, files, total);
        files = [];
      }
      await this.remove(sweep, files, total);
      return total;
    } finally {
      sweep.end();
    }
  }

  private async remove(sweep: Sweep, files: Listed[], total: Collected): Promise<void> {
    const unused = await this.inTurn(() => this.unusedAmong(files.map(({ hash }) => hash)));
    const toDelete = files.filter(({ hash }) => unused.has(hash));
    for (let from = 0; from < toDelete.length; from += FILES_PER_DELETION) {
      for (const { sizeBytes } of await sweep.remove(toDelete.slice(from, from + FILES_PER_DELETION), this.deletions)) {
        total.files++;
        total.sizeBytes += sizeBytes;
      }
    }
  }

  private async unusedAmong(hashes: string[]): Promise<Set<string>> {
    const { store, loop, pendingWork, deliveries, evidence } = this.parts;
    if (this.isBackingUp) throw new Refusal("conflict", "No file is deleted while a backup is being taken.");
    const unnamed = hashes.length > 0 ? await store.unreferencedAmong(hashes) : [];
    // Before the wait: an attempt that has ended by now has a result that the second look will see.
    const delivered = new Set([...deliveries.hashesIn(loop.pool), ...evidence.hashes()]);
    const suspects = unnamed.filter((hash) => !delivered.has(hash));
    if (suspects.length === 0) return new Set();
    await pendingWork.settled();
    const unused = new Set(await store.unreferencedAmong(suspects));
    // A workflow's folder keeps an output whose row a later attempt has dropped.
    for (const { files } of loop.pool.workflows.values())
      for (const entry of files.values()) if (entry.kind === "file") unused.delete(entry.hash);
    return unused;
  }

  /** If it is not known whether a record was written, neither is a file's name. Only loading afresh settles that. */
  private get deletions(): Deletions {
    const { store, loop } = this.parts;
    const fail = (error: unknown): never => {
      loop.emit("failed", error);
      throw error;
    };
    return {
      begin: (hashes) => store.beginDeletions(hashes).catch(fail),
      end: (ids) => store.endDeletions(ids).catch(fail),
    };
  }
}
