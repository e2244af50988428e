import { createHash } from "node:crypto";
import { createReadStream, createWriteStream } from "node:fs";
import { appendFile, lstat, mkdir, rm, truncate } from "node:fs/promises";
import { dirname } from "node:path";
import { pipeline } from "node:stream/promises";
import type { Client } from "@/lib/client";
import { Plan, readPath, type Template } from "@/lib/model";
import type { Batch, Output } from "@/lib/protocol";
import { bytesOf } from "./download";

/** The places, if any, where the standard output or error of all a batch's jobs is to be joined. */
export function sharedStreamsOf(template: Template, { id, size }: Batch): string[] {
  if (size < 2 || !template.joinStreams) return [];
  const plan = new Plan(template, id);
  return (["output", "error"] as const).flatMap((key) => {
    const place = readPath(plan.job(0), key);
    return place !== undefined && place === readPath(plan.job(1), key) ? [place] : [];
  });
}

export const isStreamFor = (place: string, { role, destination }: Output): boolean =>
  destination === place && (role === "stdout" || role === "stderr");

/** One file made of many jobs' streams, in the order of their arrival. What an earlier fetch has written is kept. */
export class JoinedFile {
  /** Up to here, the file is known to be right. */
  private offset = 0;
  private hasParts = false;
  /** Whether nothing is left of what was in the file before. */
  private isCut = false;
  private holdsOnlyParts = false;
  /** Each job's index, with the name of its stream. */
  private readonly expected = new Set<string>();
  /** Whether it holds a stream that a later attempt has replaced, and so must be joined again. */
  isOutdated = false;

  /** `beforeCutting` is called before anything is dropped from a file that was there. */
  constructor(
    private readonly client: Client,
    readonly path: string,
    private readonly beforeCutting: () => Promise<void>,
  ) {}

  /** Comes before `add`, for all the parts of a listing, since a failure leaves the later ones out. */
  expect(parts: Output[]): void {
    for (const { index, role } of parts) {
      this.isOutdated ||= this.expected.has(`${index} ${role}`);
      this.expected.add(`${index} ${role}`);
    }
  }

  /** All its parts must then be added again. */
  startAgain(): void {
    this.offset = 0;
    this.isCut = this.isOutdated = false;
    this.expected.clear();
  }

  async add(part: Output): Promise<void> {
    if (!this.hasParts) await this.create();
    if (part.sizeBytes > 0 && (this.isCut || !(await this.holds(part)))) {
      await this.cut();
      await pipeline(bytesOf(this.client, part), createWriteStream(this.path, { flags: "r+", start: this.offset }));
    }
    this.offset += part.sizeBytes;
  }

  /** Drops whatever was there beyond the parts so far. */
  async cut(): Promise<void> {
    if (!this.hasParts || this.isCut) return;
    if (!this.holdsOnlyParts && (await lstat(this.path)).size > this.offset) await this.beforeCutting();
    await truncate(this.path, this.offset);
    this.isCut = this.holdsOnlyParts = true;
  }

  /** As with any output, a link in its place is not followed. */
  private async create(): Promise<void> {
    await mkdir(dirname(this.path), { recursive: true });
    if ((await lstat(this.path).catch(() => undefined))?.isSymbolicLink()) await rm(this.path);
    await appendFile(this.path, "");
    this.hasParts = true;
  }

  private async holds({ sizeBytes, hash }: Output): Promise<boolean> {
    const digest = createHash("sha256");
    const range = { start: this.offset, end: this.offset + sizeBytes - 1 };
    for await (const chunk of createReadStream(this.path, range) as AsyncIterable<Buffer>) digest.update(chunk);
    return digest.digest("hex") === hash;
  }
}
