// On many disks, making and removing an attempt's three folders takes longer than a short job does. So those that a job
// has left as it found them are emptied, and kept for a moment for its batch's next job.

import { join } from "node:path";
import { messageOf } from "@/lib/model";
import { log } from "../log";
import { removeTree } from "../platform/files";
import type { Workspace } from "./workspace";

const KEEP_MS = 1_000;

export class SpareFolders {
  private readonly byBatch = new Map<string, { folders: string[]; expiry: NodeJS.Timeout }>();
  private made = 0;

  constructor(private readonly attemptsFolder: string) {}

  async keepOrRemove(batch: string, workspace: Workspace): Promise<void> {
    // No attempt has such a name, and an agent that finds one there at its start removes it.
    const place = join(this.attemptsFolder, `spare-${++this.made}`);
    try {
      if (workspace.mayServeAgain && (await workspace.emptyAndMoveTo(place))) this.keep(batch, place);
      else await workspace.remove();
    } catch (error) {
      log(`Cannot remove ${workspace.folder}: ${messageOf(error)}`);
    }
  }

  take(batch: string): string | undefined {
    return this.byBatch.get(batch)?.folders.pop();
  }

  async close(): Promise<void> {
    for (const batch of this.byBatch.keys()) await this.drop(batch);
  }

  private keep(batch: string, folder: string): void {
    const kept = this.byBatch.get(batch) ?? {
      folders: [],
      expiry: setTimeout(() => void this.drop(batch), KEEP_MS).unref(),
    };
    kept.folders.push(folder);
    kept.expiry.refresh();
    this.byBatch.set(batch, kept);
  }

  private async drop(batch: string): Promise<void> {
    const { folders = [], expiry } = this.byBatch.get(batch) ?? {};
    clearTimeout(expiry);
    this.byBatch.delete(batch);
    for (const folder of folders)
      await removeTree(folder).catch((error: unknown) => log(`Cannot remove ${folder}: ${messageOf(error)}`));
  }
}
