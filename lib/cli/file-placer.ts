import { randomUUID } from "node:crypto";
import { appendFileSync, closeSync, existsSync, lstatSync, mkdirSync, openSync, renameSync, type Stats } from "node:fs";
import { chmod, lstat, realpath, rename, rm, utimes } from "node:fs/promises";
import { basename, dirname, join, relative, sep } from "node:path";
import { ApiError } from "@/lib/client";
import { type Instant, isConfined, messageOf, type Product } from "@/lib/model";
import { patiently } from "./connection";
import { hashOfFile } from "./upload";

export const OUTAGE_SECONDS = 600;

export type Bytes = () => AsyncIterable<Uint8Array>;

/**
 * Writes a batch's files on this computer, without losing what its user has changed there. The calls that every file needs
 * are made directly, since handing them to the thread pool costs more than a small file does.
 */
export class FilePlacer {
  /** A file here that was changed after this is the user's, and is left as it is. */
  keepChangedAfter: Instant = Infinity;
  /** If this is given, only its files may be replaced, and only while they are as it has them. Any other is set aside. */
  replaceable: Map<string, Stats> | undefined;
  /** What `keepChangedAfter` has kept in place of a file that differs. */
  readonly kept = new Set<string>();
  readonly setAside: string[] = [];
  failures: string[] = [];
  private readonly fetched = new Set<string>();

  constructor(
    readonly folder: string,
    private readonly finishedAt: Instant,
  ) {}

  /** `named` is the end of the path that the job chose, which must stay inside the folder. */
  place(given: string, named: string, file: Omit<Product, "path">, bytes: Bytes): Promise<void> {
    return this.noteFailure(given, async () => {
      await this.checkConfined(named, given);
      mkdirSync(file.role === "folder" ? given : dirname(given), { recursive: true });
      const path = await this.behindLink(given);
      const there = lstatSync(path, { throwIfNoEntry: false });
      this.kept.delete(path);
      if (file.role === "folder" || (there && (await isAlready(path, there, file)))) return;
      if (there && there.mtimeMs > this.keepChangedAfter && !this.fetched.has(path)) return void this.kept.add(path);
      if (there?.isDirectory()) throw new Error("there is a folder of that name");
      if (there && this.isUsers(path, there)) await rename(path, this.asideFor(path));
      await this.write(path, bytes, file.executable, there?.isFile() ? there.mode & 0o777 : undefined);
      this.fetched.add(path);
    });
  }

  /** Removes a file only if it has these very bytes. */
  async removeIfSame(path: string, named: string, hash: string): Promise<void> {
    const there = await lstat(path).catch(() => undefined);
    if (!there?.isFile()) return;
    await this.noteFailure(path, async () => {
      await this.checkConfined(named, path);
      if ((await hashOfFile(path, there.size)) === hash) await rm(path, { force: true });
    });
  }

  /** Written aside and then moved, so that a file is never seen in part, and a link in its place is not followed. */
  write(path: string, bytes: Bytes, executable = false, formerMode?: number): Promise<void> {
    return patiently(OUTAGE_SECONDS, async () => {
      const draft = join(dirname(path), `.gleaner-${randomUUID()}`);
      try {
        await writeNew(draft, bytes, formerMode ?? (executable ? 0o777 : 0o666));
        // A private file stays private, and one that a group shares stays shared, whatever the umask.
        if (formerMode !== undefined) await chmod(draft, executable ? asProgram(formerMode) : formerMode);
        // So that a later change shows, and is not overwritten in silence by the next fetch.
        if (this.finishedAt < Date.now()) await utimes(draft, new Date(), new Date(this.finishedAt));
        renameSync(draft, path);
      } catch (error) {
        await rm(draft, { force: true });
        throw error;
      }
    });
  }

  async noteFailure(path: string, write: () => Promise<void>): Promise<void> {
    try {
      await write();
    } catch (error) {
      if (error instanceof ApiError && error.isPassing) throw error;
      this.failures.push(`${path}: ${messageOf(error)}`);
    }
  }

  /** For a file that is no longer wanted, or is written afresh. Says whether it had failed. */
  forgetFailures(path: string): boolean {
    const before = this.failures.length;
    this.failures = this.failures.filter((failure) => !failure.startsWith(`${path}: `));
    return this.failures.length < before;
  }

  /** Whether the file holds something of the user's that would be lost with it. */
  isUsers(path: string, stats: Stats): boolean {
    if (this.fetched.has(path)) return false;
    if (this.replaceable) return this.replaceable.get(path)?.ctimeMs !== stats.ctimeMs;
    return stats.isFile() && stats.mtimeMs > this.finishedAt + 1_000;
  }

  /** A job that was sent a link's file has changed that file, and not the link. */
  private async behindLink(path: string): Promise<string> {
    const sent = this.replaceable?.get(path);
    if (!sent?.isFile() || !(await lstat(path).catch(() => undefined))?.isSymbolicLink()) return path;
    const target = await realpath(path);
    this.replaceable?.set(target, sent);
    return target;
  }

  /** A free name, which the report then tells of. */
  asideFor(path: string): string {
    let number = 1;
    while (existsSync(`${path}.~${number}~`)) number++;
    this.setAside.push(relative(this.folder, `${path}.~${number}~`));
    return `${path}.~${number}~`;
  }

  /** The folders that the job named must not lead out through a link that happens to be here. */
  private async checkConfined(named: string, path: string): Promise<void> {
    if (!named.split("/").every(isConfined)) throw new Error("its name leads out of the folder");
    const folders = named.split("/").slice(0, -1);
    for (
      let folder = dirname(path);
      folders.length > 0 && folders.pop() === basename(folder);
      folder = dirname(folder)
    ) {
      const isLink = (await lstat(folder).catch(() => undefined))?.isSymbolicLink();
      if (isLink && !(await realpath(folder)).startsWith((await realpath(this.folder)) + sep))
        throw new Error(`${folder} is a link that leads out of the folder`);
    }
  }
}

async function writeNew(path: string, bytes: Bytes, mode: number): Promise<void> {
  const descriptor = openSync(path, "wx", mode);
  try {
    for await (const chunk of bytes()) appendFileSync(descriptor, chunk);
  } finally {
    closeSync(descriptor);
  }
}

async function isAlready(path: string, stats: Stats, file: Omit<Product, "path">): Promise<boolean> {
  const { sizeBytes, hash, executable } = file;
  if (!stats.isFile() || stats.size !== sizeBytes || (await hashOfFile(path, sizeBytes)) !== hash) return false;
  if (executable) await chmod(path, asProgram(stats.mode));
  return true;
}

/** Whoever may read it may run it. */
const asProgram = (mode: number): number => mode | ((mode & 0o444) >> 2);
