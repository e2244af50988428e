import {
  appendFileSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  renameSync,
  type Stats,
  truncateSync,
  unlinkSync,
  writeFileSync,
} from "node:fs";
import { open, readFile } from "node:fs/promises";
import { join, sep } from "node:path";
import type { AttemptEnd, Product } from "@/lib/model";
import { attemptEnd, CHUNK_BYTES } from "@/lib/protocol";
import { isSmallFolder, SMALL_FILE_BYTES } from "../pacing";
import { removeTree } from "../platform/files";
import { emptyFolder } from "../platform/remove-folder";

const createStream = (file: string): void => writeFileSync(file, "", { mode: 0o600 });
const isAsMade = (folder: Stats): boolean => (folder.mode & 0o7777) === 0o700 && isSmallFolder(folder);

interface JobFolders {
  work: string;
  temp: string;
}

/** One attempt's place on the disk. The job sees only `work` and `temp`. It also keeps the result until the portal has it. */
export class Workspace {
  /** What the platform needs for layers. */
  readonly overlay: string;
  readonly stdout: string;
  readonly stderr: string;
  /** Copies of the files of checkpoints that are on their way to the portal. */
  readonly checkpoint: string;
  /** The job's processes, while they are being saved or restored. */
  readonly images: string;
  /** Whether the job is known to have left no mark on its two folders, beyond what is in them and their modes. */
  mayServeAgain = false;
  private readonly result: string;
  private readonly usualJobFolders: JobFolders;
  private jobFolders: JobFolders;
  private mountedWork: string | undefined;
  private readonly releases: (() => Promise<void> | void)[] = [];

  constructor(readonly folder: string) {
    const inside = (name: string): string => folder + sep + name;
    this.jobFolders = this.usualJobFolders = { work: inside("work"), temp: inside("temp") };
    this.overlay = inside("overlay");
    this.stdout = inside("stdout");
    this.stderr = inside("stderr");
    this.checkpoint = inside("checkpoint");
    this.images = inside("images");
    this.result = inside("result.json");
  }

  /** Where the agent finds the job's folder, with all that the job sees in it but its mounts. */
  get work(): string {
    return this.mountedWork ?? this.workOnDisk;
  }

  /** Under layers, this holds only what is not in them. */
  get workOnDisk(): string {
    return this.jobFolders.work;
  }

  get temp(): string {
    return this.jobFolders.temp;
  }

  /** The places must be on the same file system. Without any, the folders are moved back. */
  moveJobFoldersTo(places = this.usualJobFolders): void {
    for (const name of ["work", "temp"] as const) {
      renameSync(this.jobFolders[name], places[name]);
      this.jobFolders = { ...this.jobFolders, [name]: places[name] };
    }
  }

  reachWorkAt(path: string): void {
    this.mountedWork = path;
  }

  /** For what the job's folder needs for as long as it is read. The last that is given runs first. */
  beforeRemoval(release: () => Promise<void> | void): void {
    this.releases.push(release);
  }

  /** `spare` is what `emptyAndMoveTo` has left. */
  create(spare?: string): void {
    if (spare !== undefined) return renameSync(spare, this.folder);
    mkdirSync(this.folder, { mode: 0o711 });
    for (const folder of [this.work, this.temp]) mkdirSync(folder, { mode: 0o700 });
    for (const file of [this.stdout, this.stderr]) createStream(file);
  }

  /** A piece of a stream. A negative offset counts from its end. */
  async read(stream: "stdout" | "stderr", offset: number): Promise<{ from: number; bytes: Buffer }> {
    const file = await open(this[stream], "r");
    try {
      const from = Math.max(offset < 0 ? (await file.stat()).size + offset : offset, 0);
      const { buffer, bytesRead } = await file.read(Buffer.alloc(CHUNK_BYTES), 0, CHUNK_BYTES, from);
      return { from, bytes: buffer.subarray(0, bytesRead) };
    } finally {
      await file.close();
    }
  }

  fileOf({ role, path }: Pick<Product, "role" | "path">): string {
    return role === "stdout" || role === "stderr" ? this[role] : join(this.work, path);
  }

  /**
   * The file is missing or empty until now, and a part of it cannot be read as a result.
   * No fsync: if the power fails, the files no longer match their hashes, and the job is run again.
   */
  saveResult(end: AttemptEnd): void {
    appendFileSync(this.result, JSON.stringify(end), { mode: 0o600 });
  }

  async savedResult(): Promise<AttemptEnd | undefined> {
    try {
      return attemptEnd.parse(JSON.parse(await readFile(this.result, "utf8")));
    } catch {
      return undefined; // The agent stopped before the job had ended.
    }
  }

  /** All but the copies of its checkpoints. */
  async removeJobFiles(): Promise<void> {
    await this.release();
    for (const path of [this.workOnDisk, this.overlay, this.temp, this.stdout, this.stderr, this.images])
      await removeTree(path);
  }

  async remove(): Promise<void> {
    await this.release();
    await removeTree(this.folder);
  }

  /** For one that `mayServeAgain`. It gives false, and moves nothing, if that would not leave it as good as new. */
  async emptyAndMoveTo(place: string): Promise<boolean> {
    await this.release();
    const streams = [this.stdout, this.stderr];
    const usual = [this.workOnDisk, this.temp];
    const expected = [...usual, ...streams, this.result];
    const found = readdirSync(this.folder).map((name) => this.folder + sep + name);
    if (found.length !== expected.length || !found.every((path) => expected.includes(path))) return false;
    if (!usual.every((folder) => isAsMade(lstatSync(folder)))) return false;
    if (streams.some((file) => lstatSync(file).size > SMALL_FILE_BYTES)) return false;
    truncateSync(this.result);
    for (const folder of usual) await emptyFolder(folder);
    // Somebody who follows the job's output may still have the file open, so it is replaced and not cut short.
    for (const file of streams.filter((each) => lstatSync(each).size > 0)) {
      unlinkSync(file);
      createStream(file);
    }
    renameSync(this.folder, place);
    return true;
  }

  private async release(): Promise<void> {
    this.mountedWork = undefined;
    for (const release of this.releases.splice(0).reverse()) await release();
  }
}
