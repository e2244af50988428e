import { createHash, randomUUID } from "node:crypto";
import { createWriteStream, existsSync } from "node:fs";
import { chmod, lstat, mkdir, realpath, rename, rm } from "node:fs/promises";
import { basename, dirname, join, resolve, sep } from "node:path";
import { pipeline } from "node:stream/promises";
import pLimit from "p-limit";
import { ApiError, type Client } from "@/lib/client";
import { countOf, isConfined, layoutPath, messageOf, someOf } from "@/lib/model";
import type { Batch, Output } from "@/lib/protocol";
import { patiently } from "./connection";
import { tell } from "./terminal";
import { hashOfFile } from "./upload";

export const OUTAGE_SECONDS = 600;

/** Brings a batch's outputs to this computer, each once, as they arrive. */
export class Fetcher {
  private after: number | undefined;
  private readonly written = new Set<string>();
  private readonly contested = new Set<string>();
  private readonly failures: string[] = [];

  private constructor(
    private readonly client: Client,
    private readonly batch: Batch,
    private readonly index: number | undefined,
    readonly folder: string,
    private readonly followsDescription: boolean,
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
  report(): boolean {
    const apart = `gleaner fetch ${this.batch.id} --to FOLDER`;
    const count = this.written.size - this.failures.length;
    if (count > 0) tell(`${countOf(count, "output is", "outputs are")} in ${this.folder}.`);
    if (this.contested.size > 0)
      tell(
        `Several jobs wrote ${someOf([...this.contested], 3)}, and the last one's is kept. To keep every job's: ${apart}`,
      );
    if (this.failures.length > 0)
      tell(
        `These could not be written, but are safe in the portal (try ${apart}):\n${someOf(this.failures, 10, "\n")}`,
      );
    return this.failures.length === 0;
  }

  private placesOf(outputs: Output[]): Map<string, Output> {
    const places = new Map<string, Output>();
    for (const output of outputs) {
      const place = this.followsDescription ? output.destination : layoutPath(output);
      if (place === null) continue;
      const path = resolve(this.folder, place);
      if (this.written.has(path) && output.role !== "folder") this.contested.add(place);
      this.written.add(path);
      places.set(path, output);
    }
    return places;
  }

  private async bring(output: Output, path: string): Promise<void> {
    try {
      await this.checkConfined(output, path);
      await mkdir(output.role === "folder" ? path : dirname(path), { recursive: true });
      if (output.role !== "folder" && !(await isAlreadyAt(path, output)))
        await patiently(OUTAGE_SECONDS, () => this.write(output, path));
    } catch (error) {
      if (error instanceof ApiError && error.isPassing) throw error;
      this.failures.push(`${path}: ${messageOf(error)}`);
    }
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
      await rename(draft, path);
    } catch (error) {
      await rm(draft, { force: true });
      throw error;
    }
  }

  private async *bytesOf({ id, content, hash }: Output): AsyncGenerator<Uint8Array> {
    const chunks =
      content === undefined
        ? (await this.client.open("downloadOutput", { batch: this.batch.id, output: id })).body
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

async function isAlreadyAt(path: string, { sizeBytes, hash, executable }: Output): Promise<boolean> {
  const stats = await lstat(path).catch(() => undefined);
  if (!stats?.isFile() || stats.size !== sizeBytes || (await hashOfFile(path)) !== hash) return false;
  if (executable) await chmod(path, stats.mode | ((stats.mode & 0o444) >> 2));
  return true;
}
