import { existsSync } from "node:fs";
import { copyFile, lstat } from "node:fs/promises";
import { relative, resolve } from "node:path";
import pLimit from "p-limit";
import type { Client } from "@/lib/client";
import { isTypedCommand } from "@/lib/formats";
import { countOf, isStream, layoutPath, someOf } from "@/lib/model";
import type { Batch, Output, RequestOf } from "@/lib/protocol";
import { patiently } from "./connection";
import { bytesOf } from "./download";
import { FilePlacer, OUTAGE_SECONDS } from "./file-placer";
import { fetchJobFolders } from "./job-folders";
import { JobTableFile } from "./job-table-file";
import { isStreamFor, JoinedFile, sharedStreamsOf } from "./joined-file";
import { tell } from "./terminal";

export { OUTAGE_SECONDS };

/** Brings a batch's outputs to this computer, each once, as they arrive. */
export class Fetcher {
  readonly placer: FilePlacer;
  /** It is told of each output as it arrives, if the description is followed. */
  onOutput: ((output: Output) => void) | undefined;
  private readonly table: JobTableFile;
  private after: number | undefined;
  /** How many files are in the jobs' own folders. */
  private laidOut = 0;
  /** Each path with its latest output, whose bytes are not kept. */
  private readonly written = new Map<string, Output>();
  /** By their places in the description. */
  private readonly joined = new Map<string, JoinedFile>();
  /** The places that several jobs have written. */
  private readonly contested = new Set<string>();
  /** The id of each output that went to one of those, with the folder that has it too. */
  private readonly keptApart = new Map<number, string>();

  private constructor(
    private readonly client: Client,
    private readonly batch: Batch,
    private readonly index: number | undefined,
    readonly folder: string,
    readonly followsDescription: boolean,
  ) {
    this.placer = new FilePlacer(folder, batch.finishedAt ? Date.parse(batch.finishedAt) : Infinity);
    this.table = new JobTableFile(client, this.placer, batch);
  }

  /** Another user's description is never followed: it could name any file on this computer. */
  static async open(client: Client, batch: Batch, index: number | undefined, to?: string): Promise<Fetcher> {
    const follows =
      to === undefined &&
      batch.folder !== null &&
      batch.owner === (await patiently(OUTAGE_SECONDS, () => client.call("getMe", {}))).name;
    const home = batch.folder !== null && existsSync(batch.folder) ? batch.folder : ".";
    const fetcher = new Fetcher(client, batch, index, resolve(follows ? home : (to ?? `batch-${batch.id}`)), follows);
    if (!follows || batch.kind !== "jobs") return fetcher;
    const template = await patiently(OUTAGE_SECONDS, () => client.call("getTemplate", { batch: batch.id }));
    // No description has said which files it writes, and only the command that sent it knows how they were then.
    if (isTypedCommand(template)) fetcher.placer.replaceable = new Map();
    for (const place of sharedStreamsOf(template, batch))
      fetcher.joined.set(place, fetcher.joinedFileAt(resolve(fetcher.folder, place)));
    return fetcher;
  }

  /** Without a description to follow, this goes through all the jobs each time. */
  async fetchNew(onProgress?: (job: string) => void): Promise<void> {
    const { client, placer, folder, batch, index } = this;
    if (this.followsDescription) return this.followDescription(onProgress);
    this.laidOut = await fetchJobFolders(client, placer, folder, { batch: batch.id, index }, onProgress);
    await this.table.fetch(index);
  }

  /** Takes what earlier attempts printed out of the files that all jobs share. It goes through all the outputs, so it is for the end. */
  async dropReplacedStreams(): Promise<void> {
    for (const [place, file] of [...this.joined].filter(([, { isOutdated }]) => isOutdated)) {
      file.startAgain();
      this.placer.forgetFailures(file.path);
      for (let after: number | null = 0; after !== null;) {
        const query: RequestOf<"listOutputs"> = { batch: this.batch.id, after, content: true, limit: 500 };
        const { outputs, next } = await patiently(OUTAGE_SECONDS, () => this.client.call("listOutputs", query));
        await this.join(place, file, outputs);
        after = next;
      }
      await this.placer.noteFailure(file.path, () => file.cut());
    }
  }

  /** Brings what failed, held and cancelled jobs have left, or one attempt, and says whether there was any. */
  async fetchEvidence(attempt?: number): Promise<boolean> {
    const { client, placer, batch, index } = this;
    // Where the description puts outputs, it would be taken for results.
    const folder = resolve(this.folder, this.followsDescription ? `batch-${batch.id}-evidence` : ".");
    const count = await fetchJobFolders(client, placer, folder, {
      batch: batch.id,
      index,
      attempt,
      onlyEvidence: true,
    });
    const whose = attempt === undefined ? "failed, held and cancelled jobs" : `attempt ${attempt}`;
    if (count > 0) tell(`What ${whose} printed and wrote is in ${folder}.`);
    return count > 0;
  }

  private async followDescription(onProgress?: (job: string) => void): Promise<void> {
    for (let more = true; more;) {
      // A file that all jobs share is brought whole, even for one job.
      const index = this.joined.size > 0 ? undefined : this.index;
      const query = { batch: this.batch.id, index, after: this.after, content: true, limit: 500 };
      const { outputs, next } = await patiently(OUTAGE_SECONDS, () => this.client.call("listOutputs", query));
      for (const [place, file] of this.joined) await this.join(place, file, outputs);
      const own = outputs.filter((output) => output.index === (this.index ?? output.index));
      for (const output of own) this.onOutput?.(output);
      const places = this.placesOf(own);
      const failuresBefore = this.placer.failures.length;
      await pLimit(8).map(places, ([path, output]) =>
        this.bring(output, path).then(() => onProgress?.(`${output.batch}.${output.index}`)),
      );
      const hasReplaced = this.placer.failures.length > failuresBefore && (await this.forgetReplaced(query, places));
      this.after = outputs.at(-1)?.id ?? this.after;
      more = next !== null || hasReplaced;
    }
    for (const file of this.joined.values()) await this.placer.noteFailure(file.path, () => file.cut());
  }

  /** An output that a rerun has replaced since it was listed is not missed. Says whether there was any. */
  private async forgetReplaced(query: RequestOf<"listOutputs">, places: Map<string, Output>): Promise<boolean> {
    const { outputs } = await patiently(OUTAGE_SECONDS, () => this.client.call("listOutputs", query));
    const stillThere = new Set(outputs.map(({ id }) => id));
    const replaced = [...places].filter(([, { id }]) => id > (this.after ?? 0) && !stillThere.has(id));
    for (const [path] of replaced) if (this.placer.forgetFailures(path)) this.written.delete(path);
    return replaced.length > 0;
  }

  /** Says what was fetched, and whether that was everything. */
  report(onlyTrouble = false): boolean {
    const apart = `gleaner fetch ${this.batch.id} --to FOLDER`;
    const { failures, kept, setAside } = this.placer;
    const count = this.written.size + this.laidOut - failures.length;
    const what = this.followsDescription
      ? countOf(count, "output is", "outputs are")
      : `${countOf(count, "file")} and ${this.table.name}, which has a row for each job, are`;
    if (count > 0 && !onlyTrouble) tell(`${what} in ${this.folder}.`);
    if (this.contested.size > 0)
      tell(
        `Several outputs are called ${someOf([...this.contested], 3)}, so that name holds the last to finish. Every job's own is in ${someOf([...new Set(this.keptApart.values())], 3)}`,
      );
    if (kept.size > 0)
      tell(
        `These were changed here after workflow ${this.batch.id} began, so they are kept, though its nodes wrote something else: ${someOf([...kept].map((path) => relative(this.folder, path)))}. For the nodes' versions: gleaner fetch ${this.batch.id}`,
      );
    const whose = this.placer.replaceable
      ? "What was here already"
      : "What was yours, or had been changed here since the batch finished,";
    if (setAside.length > 0) tell(`${whose} is kept as ${someOf(setAside, 3)}.`);
    if (failures.length > 0)
      tell(`These could not be written, but are safe in the portal (try ${apart}):\n${someOf(failures, 10, "\n")}`);
    return failures.length === 0;
  }

  private placesOf(outputs: Output[]): Map<string, Output> {
    const places = new Map<string, Output>();
    for (const output of outputs) {
      const place = output.destination;
      if (place === null) continue;
      const path = resolve(this.folder, place);
      // In a workflow, a later node or a retry may well be meant to replace a file.
      const before = this.written.get(path);
      const isRival = before?.batch === output.batch && before.index !== output.index;
      if (isRival && output.role !== "folder" && !this.isJoined(output))
        this.keepApart([before, output], place, places);
      this.written.set(path, { ...output, content: undefined });
      places.set(path, output);
    }
    return places;
  }

  /** Gives each of the outputs that would replace each other a second place, in its job's own folder. */
  private keepApart(rivals: Output[], place: string, places: Map<string, Output>): void {
    for (const rival of rivals.filter((each) => saysSomething(each) && !this.keptApart.has(each.id))) {
      this.contested.add(place);
      this.keptApart.set(rival.id, `batch-${rival.batch}/`);
      places.set(resolve(this.folder, `batch-${rival.batch}`, layoutPath(rival)), rival);
    }
  }

  private isJoined(output: Output): boolean {
    return [...this.joined.keys()].some((place) => isStreamFor(place, output));
  }

  private async bring(output: Output, path: string): Promise<void> {
    if (!this.isJoined(output)) await this.placer.place(path, output.path, output, () => bytesOf(this.client, output));
  }

  private joinedFileAt(path: string): JoinedFile {
    return new JoinedFile(this.client, path, async () => {
      if (this.placer.isUsers(path, await lstat(path))) await copyFile(path, this.placer.asideFor(path));
    });
  }

  private join(place: string, file: JoinedFile, outputs: Output[]): Promise<void> {
    const parts = outputs.filter((output) => isStreamFor(place, output));
    file.expect(parts);
    return this.placer.noteFailure(file.path, async () => {
      for (const part of parts) await patiently(OUTAGE_SECONDS, () => file.add(part));
    });
  }
}

/** Jobs that share an `error` file mostly print nothing there. */
const saysSomething = (output: Output): boolean => output.sizeBytes > 0 || !isStream(output);
