import { createReadStream } from "node:fs";
import { join } from "node:path";
import { Readable } from "node:stream";
import { onSubmit } from "@/lib/engine";
import {
  type CallJobs,
  type CheckedRun,
  jobOfCollate,
  jobOfCompiler,
  jobsOfCalls,
  MATLAB_FILES,
  numberedAmong,
  planOfCalls,
  planOfCollate,
  type Prepared,
  programNameFor,
  withAliases,
} from "@/lib/formats";
import { baseName, type FileEntry, invalid, type MatlabRun } from "@/lib/model";
import { hashOfSecret } from "../auth/secrets";
import { filePaths, type Parts } from "./code";

export const STAGE_KEY_PREFIX = "matlab:";
export const runOfStageKey = (key: string | null): number | null =>
  Number(/^matlab:(\d{1,9}):/.exec(key ?? "")?.[1]) || null;
/** A call that takes longer needs no packing, so there is no point in waiting for it. */
const TRIAL_MINUTES = 1;

/** Queues the stages of one run. Each has a submission key, so one that is queued again after a crash is the same batch. */
export class Stages {
  constructor(
    private readonly parts: Parts,
    private readonly run: MatlabRun,
    private readonly code: CheckedRun,
  ) {}

  /** The same code is compiled once for a day, however many runs it has. */
  async compile(): Promise<number> {
    const { settings, target } = this.run;
    const files = (await this.withDriver()).filter(({ path }) => /\.(m|p|mex\w+)$/.test(path));
    const prepared = jobOfCompiler(`${this.name}: compiling`, target, settings.needs.cpus, filePaths(files));
    return this.queue(prepared, files, hashOfSecret(JSON.stringify([files, target, settings.needs.cpus === 1])), {
      isShared: true,
    });
  }

  trial(): Promise<number> {
    const { needs, isTrial } = this.run.settings;
    return this.calls("trial", {
      count: 1,
      pack: 1,
      needs: isTrial ? needs : { ...needs, minutes: TRIAL_MINUTES, retries: 0 },
    });
  }

  async calls(stage: "trial" | "calls", size: Pick<CallJobs, "count" | "pack" | "needs">): Promise<number> {
    const [{ settings, target }, { calls, entry, savesState }] = [this.run, this.code];
    const files = await this.withProgram();
    const paths = [...filePaths(files), ...(entry ? [MATLAB_FILES.plan] : [])];
    const jobs = {
      ...size,
      name: stage === "trial" ? `${this.name}: trial` : this.name,
      settings,
      target,
      calls,
      paths,
      savesState,
    };
    const plan = entry ? [await this.store(MATLAB_FILES.plan, [planOfCalls(jobs, entry)])] : [];
    return this.queue(jobsOfCalls(jobs), [...files, ...plan], stage);
  }

  /** `revision` is that of the calls' batch, so results that have changed are collated again. */
  async collate(path: string, results: AsyncIterable<Uint8Array>, revision: number): Promise<number> {
    const { settings, target } = this.run;
    const numbered = numberedAmong(filePaths(this.run.files), settings.indexedFiles);
    const own = (await this.withProgram()).filter(
      (entry) => entry.path !== MATLAB_FILES.results && !numbered.has(entry.path),
    );
    const stored = await this.store(MATLAB_FILES.results, results);
    const files = [
      ...own,
      stored,
      await this.store(MATLAB_FILES.plan, [planOfCollate(path, settings.seed, filePaths(own))]),
    ];
    const mebibytes = Math.ceil(stored.sizeBytes / 1024 ** 2);
    const needs = {
      ...settings.needs,
      minutes: null,
      memoryMiB: settings.needs.memoryMiB + 3 * mebibytes,
      diskMiB: settings.needs.diskMiB + 2 * mebibytes,
    };
    return this.queue(
      jobOfCollate(`${this.name}: collating`, target, needs, filePaths(files)),
      files,
      `collate:${revision}`,
    );
  }

  private get name(): string {
    return this.run.settings.name.trim() || baseName(this.run.settings.entry);
  }

  private async store(
    path: string,
    content: AsyncIterable<Uint8Array> | Uint8Array[],
  ): Promise<FileEntry & { sizeBytes: number }> {
    return { kind: "file", path, executable: false, ...(await this.parts.blobs.put(Readable.from(content))) };
  }

  private shipped(path: string, ...place: string[]): Promise<FileEntry> {
    return this.store(path, createReadStream(join(this.parts.packageFolder, ...place)));
  }

  /** The portal's helpers replace the user's copies of them. */
  private async withDriver(): Promise<FileEntry[]> {
    const driver = await Promise.all(MATLAB_FILES.code.map((name) => this.shipped(name, "public", "matlab", name)));
    return [...this.run.files.filter(({ path }) => !MATLAB_FILES.code.includes(baseName(path))), ...driver];
  }

  private async withProgram(): Promise<FileEntry[]> {
    const { target, files, batches } = this.run;
    if (target.runtime === "matlab" || target.runtime === "octave") return this.withDriver();
    const launcher = await this.shipped(MATLAB_FILES.launcher, "dist", "matlab-launch.cjs");
    if (batches.compile === undefined) return [...files, launcher];
    const [program] = await this.parts.store.listOutputs({
      batchId: batches.compile,
      endings: [programNameFor(target)],
      withContent: true,
      limit: 1,
    });
    if (!program) throw invalid("The compiler left no program.");
    const { path, hash, sizeBytes, content } = program;
    const entry: FileEntry =
      content === undefined
        ? { kind: "file", path, hash, sizeBytes, executable: true }
        : await this.store(path, [Buffer.from(content, "base64")]);
    return [...files, launcher, entry];
  }

  private async queue(
    { template, aliases }: Prepared,
    files: FileEntry[],
    stage: string,
    { isShared = false } = {},
  ): Promise<number> {
    const { id, owner } = this.run;
    const key = `${STAGE_KEY_PREFIX}${isShared ? "" : `${id}:`}${stage}`;
    const origin = { form: `matlab:${id}`, values: {} };
    return (
      await this.parts.loop.run((pool, now) =>
        onSubmit(pool, { owner, template: { ...template, origin }, files: withAliases(files, aliases), key }, now),
      )
    ).id;
  }
}
