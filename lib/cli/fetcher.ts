import { createHash, randomUUID } from "node:crypto";
import { createWriteStream, existsSync, type Stats } from "node:fs";
import { chmod, lstat, mkdir, realpath, rename, rm, utimes } from "node:fs/promises";
import { basename, dirname, join, relative, resolve, sep } from "node:path";
import { pipeline } from "node:stream/promises";
import pLimit from "p-limit";
import { ApiError, type Client } from "@/lib/client";
import { countOf, type Instant, isConfined, layoutPath, messageOf, someOf } from "@/lib/model";
import type { Batch, Output } from "@/lib/protocol";
import { patiently } from "./connection";
import { tell } from "./terminal";
import { hashOfFile } from "./upload";

export const OUTAGE_SECONDS = 600;

/** Brings a batch's outputs to this computer, each once, as they arrive. */
export class Fetcher {
  /** A file here that was changed after this is the user's, and is left as it is. */
  keepChangedAfter: Instant = Infinity;
  private after: number | undefined;
  private readonly setAside: string[] = [];
  private readonly written = new Set<string>();
  private readonly fetched = new Set<string>();
  private readonly contested = new Set<string>();
  private readonly failures: string[] = [];

  private constructor(
    private readonly client: Client,
    private readonly batch: Batch,
    private readonly index: number | undefined,
    readonly folder: string,
    readonly followsDescription: boolean,
  ) {}

  /** Another user's description is never followed: it could name any file on this computer. */
  static async open(client: Client, batch: Batch, index: number | undefined, to?: string): Promise<Fetcher> {
    const follows = to === undefined && batch.folder !== null && batch.owner === (await client.call("getMe", {})).name;
    const home = batch.folder !== null && existsSync(batch.folder) ? batch.folder : ".";
    return new Fetcher(client, batch, index, resolve(follows ? home : (to ?? `batch-${batch.id}`)), follows);
  }

  async fetchNew(onProgress?: (output: Output) => void): Promise<void> {
    for (let more = true; more;) {
      const query = { batch: this.batch.id, index: this.index, after: this.after, content: true, limit: 500 };
      const { outputs, next } = await patiently(OUTAGE_SECONDS, () => this.client.call("listOutputs", query));
      await pLimit(8).map(this.placesOf(outputs), ([path, output]) =>
        this.bring(output, path).then(() => onProgress?.(output)),
      );
      this.after = outputs.at(-1)?.id ?? this.after;
      more = next !== null;
    }
  }

  /** Says what was fetched, and whether that was everything. */
  report(onlyTrouble = false): boolean {
    const apart = `gleaner fetch ${this.batch.id} --to FOLDER`;
    const count = this.written.size - this.failures.length;
    if (count > 0 && !onlyTrouble) tell(`${countOf(count, "output is", "outputs are")} in ${this.folder}.`);
    if (this.contested.size > 0)
      tell(
        `Several outputs are called ${someOf([...this.contested], 3)}, and the last is kept. To keep them all: ${apart}`,
      );
    if (this.setAside.length > 0)
      tell(`What had been changed here since the batch finished is kept as ${someOf(this.setAside, 3)}.`);
    if (this.failures.length > 0)
      tell(
        `These could not be written, but are safe in the portal (try ${apart}):\n${someOf(this.failures, 10, "\n")}`,
      );
    return this.failures.length === 0;
  }

  private placesOf(outputs: Output[]): Map<string, Output> {
    const places = new Map<string, Output>();
    for (const output of outputs) {
      const place = this.followsDescription
        ? output.destination
        : (output.batch === this.batch.id ? "" : `batch-${output.batch}/`) + layoutPath(output);
      if (place === null) continue;
      const path = resolve(this.folder, place);
      if (this.written.has(path) && output.role !== "folder" && this.batch.kind === "jobs") this.contested.add(place);
      this.written.add(path);
      places.set(path, output);
    }
    return places;
  }

  private async bring(output: Output, path: string): Promise<void> {
    try {
      await this.checkConfined(output, path);
      await mkdir(output.role === "folder" ? path : dirname(path), { recursive: true });
      const there = await lstat(path).catch(() => undefined);
      if (
        output.role === "folder" ||
        (there && (there.mtimeMs > this.keepChangedAfter || (await isAlready(path, there, output))))
      )
        return;
      if (there?.isDirectory()) throw new Error("there is a folder of that name");
      if (there?.isFile() && !this.fetched.has(path) && there.mtimeMs > this.finishedAt + 1_000)
        await this.putAside(path);
      await patiently(OUTAGE_SECONDS, () => this.write(output, path));
      this.fetched.add(path);
    } catch (error) {
      if (error instanceof ApiError && error.isPassing) throw error;
      this.failures.push(`${path}: ${messageOf(error)}`);
    }
  }

  private get finishedAt(): Instant {
    return this.batch.finishedAt ? Date.parse(this.batch.finishedAt) : Infinity;
  }

  private async putAside(path: string): Promise<void> {
    let number = 1;
    while (existsSync(`${path}.~${number}~`)) number++;
    await rename(path, `${path}.~${number}~`);
    this.setAside.push(relative(this.folder, `${path}.~${number}~`));
  }

  /** The folders that the job named must not lead out through a link that happens to be here. */
  private async checkConfined(output: Output, path: string): Promise<void> {
    if (!isConfined(output.path)) throw new Error("its name leads out of the folder");
    const named = output.role === "stdout" || output.role === "stderr" ? [] : output.path.split("/").slice(0, -1);
    for (let folder = dirname(path); named.length > 0 && named.pop() === basename(folder); folder = dirname(folder)) {
      const isLink = (await lstat(folder).catch(() => undefined))?.isSymbolicLink();
      if (isLink && !(await realpath(folder)).startsWith((await realpath(this.folder)) + sep))
        throw new Error(`${folder} is a link that leads out of the folder`);
    }
  }

  /** Written aside and then moved, so that a file is never seen in part, and a link in its place is not followed. */
  private async write(output: Output, path: string): Promise<void> {
    const draft = join(dirname(path), `.gleaner-${randomUUID()}`);
    try {
      await pipeline(
        this.bytesOf(output),
        createWriteStream(draft, { flags: "wx", mode: output.executable ? 0o777 : 0o666 }),
      );
      // So that a later change shows, and is not overwritten in silence by the next fetch.
      if (this.finishedAt < Date.now()) await utimes(draft, new Date(), new Date(this.finishedAt));
      await rename(draft, path);
    } catch (error) {
      await rm(draft, { force: true });
      throw error;
    }
  }

  private async *bytesOf({ id, batch, content, hash }: Output): AsyncGenerator<Uint8Array> {
    const chunks =
      content === undefined
        ? (await this.client.open("downloadOutput", { batch, output: id })).body
        : [Buffer.from(content, "base64")];
    const digest = createHash("sha256");
    try {
      for await (const chunk of chunks ?? []) {
        digest.update(chunk);
        yield chunk;
      }
    } catch (error) {
      // A portal that still answers has broken off the download itself, and would do so again.
      await this.client.call("getMe", {});
      throw new Error(`the download broke off (${messageOf(error)})`, { cause: error });
    }
    if (digest.digest("hex") !== hash) throw new Error("it does not match its hash");
  }
}

async function isAlready(path: string, stats: Stats, { sizeBytes, hash, executable }: Output): Promise<boolean> {
  if (!stats.isFile() || stats.size !== sizeBytes || (await hashOfFile(path)) !== hash) return false;
  if (executable) await chmod(path, stats.mode | ((stats.mode & 0o444) >> 2));
  return true;
}
