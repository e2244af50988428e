// Takes one MATLAB run to its next stage. It changes the run that it is given, and the caller stores that.

import { onCancel } from "@/lib/engine";
import { canBePacked, isMatlabCode, memoryFor, packFor } from "@/lib/formats";
import {
  type BatchRecord,
  invalid,
  isRefusal,
  type MatlabRound,
  type MatlabRun,
  revisionOfRun,
  sizeOfRound,
} from "@/lib/model";
import { type CallState, countCalls } from "./call-states";
import { hostsFor, type Parts } from "./code";
import { matFileOf } from "./exports";
import type { RunReader } from "./reader";
import { followUpsOf } from "./rounds";
import { Stages } from "./stages";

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

export class RunProgress {
  private readonly stages: Stages;

  constructor(
    private readonly parts: Parts,
    private readonly reader: RunReader,
    private readonly run: MatlabRun,
  ) {
    this.stages = new Stages(parts, run);
  }

  /** Says whether there may be a stage still to come. */
  async queueNext(): Promise<boolean> {
    const { run } = this;
    const { settings, batches } = run;
    if (batches.calls === undefined && !(settings.isTrial && batches.trial !== undefined)) await this.queueFirstRound();
    if (settings.isTrial) return batches.trial === undefined;
    if (batches.calls === undefined) return true;
    run.rounds = await this.reader.roundsOf(run);
    const records = await this.reader.batchesOf(run.rounds);
    if (records.some((batch) => batch && batch.counts.queued + batch.counts.active === 0))
      for (const followUp of followUpsOf(await this.reader.statesOf(run)))
        this.addRound({ ...followUp, key: `calls:${run.rounds.length}:${revisionOfRun(run)}:${followUp.cause}` });
    await this.queueRounds();
    const ends = (await this.reader.batchesOf(run.rounds)).map((batch) => batch?.finishedAt ?? Infinity);
    const changedAt = Math.max(...ends, run.revisions.at(-1)?.at ?? 0);
    if (changedAt === Infinity) return true;
    const states = await this.reader.statesOf(run);
    run.callCounts = countCalls(states);
    if (run.callCounts.queued > 0) return true;
    if (settings.collate === undefined || run.callCounts.succeeded < states.length) return false;
    return !(await this.queueCollate(settings.collate, states, changedAt));
  }

  /** For calls that a user wants to run again. They are spread over the pool, if they are few. */
  addRerun(key: string, calls: MatlabRound["calls"]): void {
    const { settings, rounds } = this.run;
    const usual = settings.pack ?? rounds[0]?.pack ?? 1;
    const pack = Math.min(usual, Math.ceil(sizeOfRound({ calls }) / (2 * Math.max(this.cores(), 1))));
    this.addRound({ key, cause: "rerun", calls, pack, retries: settings.needs.retries });
  }

  /** Once the trial has succeeded. */
  async findings(): Promise<TrialFindings | undefined> {
    const { run } = this;
    const { store } = this.parts;
    const [job] = run.batches.trial === undefined ? [] : await store.jobsIn(run.batches.trial, ["succeeded"]);
    if (!job || !("usage" in job.status)) return undefined;
    const { runSeconds, peakMemoryMiB = null } = job.status.usage;
    const calls = (await this.reader.callsOf(run)).count;
    const [call] = (await this.reader.results.summarise(job.batchId)).values();
    const outputs = await store.listOutputs({ batchId: job.batchId, withContent: false, limit: 1_000 });
    // The driver moves what a call writes in and beside the project. Further out, the next call would write over it.
    const isPackable =
      this.isPackable && outputs.every(({ role, path }) => role !== "file" || /^(call-1\/|gleaner_)/.test(path));
    const callSeconds = call?.seconds ?? runSeconds;
    const callBytes = [...(call?.sizes.values() ?? [])].reduce((sum, size) => sum + size, 0);
    const hasFiles = run.settings.indexedFiles.length > 0;
    return {
      callSeconds,
      peakMemoryMiB,
      memoryMiB: peakMemoryMiB === null ? run.settings.needs.memoryMiB : memoryFor(peakMemoryMiB),
      pack: isPackable ? packFor({ callSeconds, callBytes, calls, cores: this.cores(), hasFiles }) : 1,
    };
  }

  private get isPackable(): boolean {
    return isMatlabCode(this.run.settings.entry) && canBePacked(this.run.files, this.run.settings);
  }

  private cores(): number {
    return hostsFor(this.parts.loop.pool, this.run.owner).reduce(
      (sum, ad) => sum + Number(ad.evaluate("Cpus", undefined, { nowSeconds: 0 })),
      0,
    );
  }

  private roundOf(round: Omit<MatlabRound, "revision">): MatlabRound {
    const pack = this.isPackable ? Math.min(round.pack, sizeOfRound(round)) : 1;
    return { ...round, pack, revision: revisionOfRun(this.run) };
  }

  private addRound(round: Omit<MatlabRound, "revision">): void {
    this.run.rounds = [...this.run.rounds, this.roundOf(round)];
  }

  /** Queues the compiling if the run needs it, also again after an upgrade. Says whether its jobs can now be queued. */
  private async hasProgram(): Promise<boolean> {
    const { target, batches } = this.run;
    if (target.runtime !== "compile") return true;
    if (batches.compile === undefined || !(await this.stages.hasCurrentDriver(batches.compile)))
      batches.compile = await this.stages.compile(await this.reader.codeOf(this.run));
    return hasSucceeded(await this.parts.store.findBatch(batches.compile));
  }

  /** Or whichever stage must come before it. */
  private async queueFirstRound(): Promise<void> {
    const { settings, batches, owner } = this.run;
    const { store, loop } = this.parts;
    const code = await this.reader.codeOf(this.run);
    if (!(await this.hasProgram())) return;
    const { count } = code.calls;
    if (settings.isTrial || (this.isPackable && settings.pack === undefined && count >= CALLS_WORTH_TIMING)) {
      batches.trial ??= await this.stages.trial(code);
      const trial = await store.findBatch(batches.trial);
      if (settings.isTrial || !trial || trial.counts.queued + trial.counts.active > 0) return;
      if (trial.counts.cancelled > 0) throw invalid("Its trial was cancelled. Rerun the trial to go on.");
    }
    const pack = settings.pack ?? (await this.findings())?.pack ?? 1;
    const calls = [{ from: 1, to: count + 1 }];
    const round = this.roundOf({ key: "calls", cause: "first", calls, pack, retries: settings.needs.retries });
    await this.queueRound(round);
    batches.calls = round.batch;
    this.run.rounds = [round];
    const reason = "It ran long enough to show that calls need no packing";
    await loop.run((pool, now) => onCancel(pool, { target: { batchId: batches.trial ?? 0 }, by: owner, reason }, now));
  }

  private async queueRounds(): Promise<void> {
    const waiting = this.run.rounds.filter(({ batch }) => batch === undefined);
    if (waiting.length > 0 && (await this.hasProgram())) for (const round of waiting) await this.queueRound(round);
  }

  private async queueRound(round: MatlabRound): Promise<void> {
    const found = await this.findings();
    const { needs: asked } = this.run.settings;
    const needs = { ...asked, retries: round.retries, memoryMiB: Math.max(asked.memoryMiB, found?.memoryMiB ?? 0) };
    const code = await this.reader.codeOf(this.run);
    round.batch = await this.stages.round(round, code, { needs, callSeconds: found?.callSeconds });
  }

  /** Says whether the collate function has been handed the results since `changedAt`. */
  private async queueCollate(path: string, states: CallState[], changedAt: number): Promise<boolean> {
    const { batches, settings } = this.run;
    const earlier = batches.collate === undefined ? undefined : await this.parts.store.findBatch(batches.collate);
    if (earlier && earlier.submittedAt >= changedAt) return true;
    if (!(await this.hasProgram())) return false;
    const results = await matFileOf(this.reader.results, states, settings.seed).catch((error: unknown) => {
      throw isRefusal(error) ? invalid(`${path} cannot collate. ${error.message}`) : error;
    });
    batches.collate = await this.stages.collate(path, results, changedAt);
    if (hasSucceeded(earlier)) batches.collated = earlier.id;
    const cancel = { target: { batchId: earlier?.id ?? 0 }, by: this.run.owner, reason: "There are newer results" };
    await this.parts.loop.run((pool, now) => onCancel(pool, cancel, now));
    return true;
  }
}
