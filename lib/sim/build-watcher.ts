// What the server does when a build has finished, in steps between which anything else can happen.

import { onBuildEnded } from "@/lib/engine";
import { type Changes, type Instant, NOTABLE_BYTES, type SoftwareBuild } from "@/lib/model";
import type { VirtualPortal } from "./virtual-portal";

/** An archive's hash names the attempt that built it, so that it can be told whose build a job was given. */
export const archiveHashOf = (attemptId: string): string => attemptId.replaceAll(".", "a").padStart(64, "b");
export const attemptThatBuilt = (hash: string): string => hash.replace(/^b+/, "").replaceAll("a", ".");

interface FinishedBuild {
  software: string;
  platform: string;
  batchId: number;
  /** Once it has been read from the database. */
  result?: SoftwareBuild;
}

export class BuildWatcher {
  private waiting: FinishedBuild[] = [];

  constructor(private readonly portal: VirtualPortal) {}

  noteCommit({ batches }: Changes): void {
    this.look((batchId) => batches.some(({ id, finishedAt }) => id === batchId && finishedAt !== null));
  }

  /** What it had read has gone with the portal. */
  restart(): void {
    this.waiting = [];
    this.look((batchId) => !this.portal.pool.batches.has(batchId));
  }

  /** Reads one result, or hands it to the engine. Says whether there was anything to do. */
  step(now: Instant): boolean {
    const [next] = this.waiting;
    if (!next) return false;
    if (next.result) {
      this.waiting.shift();
      onBuildEnded(this.portal.pool, next.software, next.result, now);
    } else next.result = this.resultOf(next, now);
    return true;
  }

  private look(hasFinished: (batchId: number) => boolean): void {
    for (const { id, builds } of this.portal.pool.software.values())
      for (const { state, batchId, platform } of builds)
        if (state !== "ready" && batchId !== null && hasFinished(batchId))
          this.waiting.push({ software: id, platform, batchId });
  }

  private resultOf({ platform, batchId }: FinishedBuild, endedAt: Instant): SoftwareBuild {
    const { database } = this.portal;
    const printed = database.outputs.find((output) => output.batchId === batchId)?.content;
    if (database.rowsOf(batchId)[0]?.status.state !== "succeeded" || !printed)
      return { platform, batchId, endedAt, state: "failed", reason: "Simulated" };
    // Large enough for placement to prefer the machines that have it.
    const archive = { hash: archiveHashOf(atob(printed)), sizeBytes: 50 * NOTABLE_BYTES };
    return { platform, batchId, endedAt, state: "ready", archive, lock: archive, unpackedBytes: archive.sizeBytes };
  }
}
