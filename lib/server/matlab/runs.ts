import { LRUCache } from "lru-cache";
import pLimit from "p-limit";
import { onCancel } from "@/lib/engine";
import { type CheckedRun, memoryFor, packFor } from "@/lib/formats";
import { type BatchRecord, invalid, isRefusal, type MatlabRun } from "@/lib/model";
import { hostsFor, type Parts, readRun } from "./code";
import { matFileOf } from "./exports";
import { SavedResults } from "./saved-results";
import { STAGE_KEY_PREFIX, Stages } from "./stages";

/** With fewer calls, packing would save less than a trial costs. */
const CALLS_WORTH_TIMING = 50;

export interface TrialFindings {
  callSeconds: number;
  peakMemoryMiB: number | null;
  /** What the whole run should ask for. */
  memoryMiB: number;
  pack: number;
}

const hasSucceeded = (batch: BatchRecord | undefined): batch is BatchRecord =>
  batch !== undefined && batch.counts.succeeded === batch.size;

/** Takes each MATLAB run from stage to stage, as its batches finish. */
export class MatlabRuns {
  readonly results: SavedResults;
  private readonly inTurn = pLimit(1);
  private readonly read = new LRUCache<number, Promise<CheckedRun>>({ max: 20 });

  constructor(private readonly parts: Parts) {
    this.results = new SavedResults(parts);
    parts.loop.on("committed", ({ batches }) => {
      for (const batch of batches)
        if (batch.submissionKey?.startsWith(STAGE_KEY_PREFIX) && batch.counts.queued + batch.counts.active === 0)
          this.look(batch);
    });
    this.look();
  }

  codeOf(run: MatlabRun): Promise<CheckedRun> {
    const code = this.read.get(run.id) ?? readRun(this.parts, run);
    this.read.set(run.id, code);
    return code;
  }

  /** Queues the run's next stage, if that is due. */
  advance(id: number): Promise<void> {
    return this.inTurn(() => this.step(id));
  }

  /** Waits for the stages that are being queued. */
  settled(): Promise<void> {
    return this.inTurn(() => {});
  }

  /** Once the trial has succeeded. */
  async findingsOf(run: MatlabRun): Promise<TrialFindings | undefined> {
    const { store, loop } = this.parts;
    const [job] = run.batches.trial === undefined ? [] : await store.jobsIn(run.batches.trial, ["succeeded"]);
    if (!job || !("usage" in job.status)) return undefined;
    const { runSeconds, peakMemoryMiB = null } = job.status.usage;
    const [{ calls, entry }, [call]] = [await this.codeOf(run), (await this.results.summarise(job.batchId)).values()];
    const outputs = await store.listOutputs({ batchId: job.batchId, withContent: false, limit: 1_000 });
    // The driver moves what a call writes at the top of the folder. Anywhere else, the next call would write over it.
    const isPackable = entry && outputs.every(({ role, path }) => role !== "file" || /^(call-1\/|gleaner_)/.test(path));
    const cores = hostsFor(loop.pool, run.owner).reduce(
      (sum, ad) => sum + Number(ad.evaluate("Cpus", undefined, { nowSeconds: 0 })),
      0,
    );
    const callSeconds = call?.seconds ?? runSeconds;
    const callBytes = [...(call?.sizes.values() ?? [])].reduce((sum, size) => sum + size, 0);
    const pack = isPackable
      ? packFor({ callSeconds, callBytes, calls: calls.count, cores, hasFiles: run.settings.indexedFiles.length > 0 })
      : 1;
    return {
      callSeconds,
      peakMemoryMiB,
      memoryMiB: peakMemoryMiB === null ? run.settings.needs.memoryMiB : memoryFor(peakMemoryMiB),
      pack,
    };
  }

  private look(batch?: BatchRecord): void {
    const all = async (): Promise<void> => {
      for (const id of await this.parts.store.matlabRunIds(batch)) await this.step(id);
    };
    this.inTurn(all).catch((error: unknown) => this.parts.log.error(error));
  }

  private async step(id: number): Promise<void> {
    const run = await this.parts.store.findMatlabRun(id);
    if (!run) return;
    const before = JSON.stringify([run.batches, run.fault]);
    let isOpen = true;
    try {
      run.fault = null;
      isOpen = await this.queueNext(run);
    } catch (error) {
      if (!isRefusal(error)) throw error;
      run.fault = error.message;
    }
    if (before !== JSON.stringify([run.batches, run.fault]))
      await this.parts.store.saveMatlabProgress({ id, batches: run.batches, fault: run.fault }, isOpen);
  }

  /** Says whether there is a stage still to come. */
  private async queueNext(run: MatlabRun): Promise<boolean> {
    const [{ settings, target, batches }, { store, loop }] = [run, this.parts];
    const code = await this.codeOf(run);
    const stages = new Stages(this.parts, run, code);
    if (
      target.runtime === "compile" &&
      !hasSucceeded(await store.findBatch((batches.compile ??= await stages.compile())))
    )
      return true;
    if (settings.isTrial) {
      batches.trial ??= await stages.trial();
      return false;
    }
    if (
      batches.calls === undefined &&
      settings.pack === undefined &&
      code.entry &&
      code.calls.count >= CALLS_WORTH_TIMING
    ) {
      const trial = await store.findBatch((batches.trial ??= await stages.trial()));
      if (!trial || trial.counts.queued + trial.counts.active > 0) return true;
      if (trial.counts.cancelled > 0) throw invalid("Its trial was cancelled. Rerun that to go on.");
    }
    if (batches.calls === undefined) {
      const found = await this.findingsOf(run);
      const pack = code.entry ? (settings.pack ?? found?.pack ?? 1) : 1;
      const { minutes, memoryMiB } = settings.needs;
      const needs = {
        ...settings.needs,
        memoryMiB: Math.max(memoryMiB, found?.memoryMiB ?? 0),
        minutes: minutes && minutes * pack,
      };
      batches.calls = await stages.calls("calls", { count: code.calls.count, pack, needs });
      const target = { batchId: batches.trial ?? 0 };
      await loop.run((pool, now) =>
        onCancel(pool, { target, by: run.owner, reason: "It ran long enough to show that calls need no packing" }, now),
      );
    }
    const calls = await store.findBatch(batches.calls);
    if (settings.collate === undefined || !hasSucceeded(calls)) return settings.collate !== undefined;
    const earlier = batches.collate === undefined ? undefined : await store.findBatch(batches.collate);
    if (!earlier || earlier.submittedAt < (calls.finishedAt ?? 0))
      batches.collate = await stages.collate(
        settings.collate,
        await matFileOf(this.results, calls.id, code.calls, settings.seed),
        calls.revision,
      );
    return false;
  }
}
