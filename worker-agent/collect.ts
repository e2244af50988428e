import { createHash } from "node:crypto";
import { accessSync, constants, createReadStream, lstatSync, readFileSync, type Stats } from "node:fs";
import { readdir } from "node:fs/promises";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import {
  type AttemptEnd,
  errorLineIn,
  formatBytes,
  formatCount,
  isConfined,
  LIMITS,
  type OutputRole,
  type Product,
  someOf,
} from "@/lib/model";
import { STREAMS } from "@/lib/protocol";
import { Unrunnable } from "./errors";
import { isLink, mayBeAnothers } from "./links";
import { pace, SMALL_FILE_BYTES } from "./pacing";
import type { Staged } from "./stage";
import type { Workspace } from "./workspace";

type Collected = Pick<
  Extract<AttemptEnd, { kind: "exited" }>,
  "products" | "missing" | "excess" | "errorLine" | "notices"
>;

interface Found {
  role: OutputRole;
  path: string;
  stats: Stats;
}

const SKIPPED = {
  link: "Links are not brought back",
  special: "These are not ordinary files that the job made and can read, so they were not brought back",
  name: "These names cannot be brought back",
  folder: "New folders are brought back only if transfer_output_files names them",
};

/** Lists and hashes what a job leaves. Every process of the job must be gone, so that nothing changes meanwhile. */
export async function collect(
  workspace: Workspace,
  staged: Staged,
  declared: string[] | undefined,
  uploadAll: boolean,
): Promise<Collected> {
  const top = lstatSync(workspace.work);
  if (isLink(workspace.work, top)) throw new Unrunnable("The job has turned its own folder into a link");
  const search = new Search(workspace.work, top.uid, staged);
  const missing: string[] = [];
  if (!declared) await search.changesAtTop();
  for (const path of declared ?? []) if (!(await search.declared(path))) missing.push(path);
  const streams = STREAMS.map((role) => ({ role, path: role, stats: lstatSync(workspace[role]) }));
  const files = [...search.found.values()];
  const excess = excessIn([...streams, ...files]);
  const returned = excess ? streams.filter(({ stats }) => stats.size <= LIMITS.fileBytes) : [...streams, ...files];
  return {
    products: await describeAll(workspace, returned, uploadAll ? 0 : LIMITS.inlineBytesPerResult),
    missing,
    excess,
    errorLine: await errorLineOf(workspace.stderr, streams[1]?.stats.size ?? 0),
    notices: [...staged.notices, ...search.notices()],
  };
}

const TAIL_BYTES = 2_048;

async function errorLineOf(path: string, sizeBytes: number): Promise<string | undefined> {
  if (sizeBytes === 0) return undefined;
  return errorLineIn(await text(createReadStream(path, { start: Math.max(sizeBytes - TAIL_BYTES, 0) })));
}

function excessIn(found: Found[]): string | undefined {
  if (found.length > LIMITS.filesPerJob + 2)
    return `Left over ${formatCount(LIMITS.filesPerJob)} files, the most that a job may return; pack them in an archive`;
  const huge = found.find(({ stats }) => stats.size > LIMITS.fileBytes);
  return huge && `Wrote over ${formatBytes(LIMITS.fileBytes)} to ${huge.path}, which is more than a file may hold`;
}

async function describeAll(workspace: Workspace, found: Found[], inlineRoom: number): Promise<Product[]> {
  const products: Product[] = [];

  for (const { role, path, stats } of found) {
    const sizeBytes = role === "folder" ? 0 : stats.size;
    const isInline = sizeBytes <= Math.min(LIMITS.inlineOutputBytes, inlineRoom);
    const [digest, chunks] = [createHash("sha256"), [] as Buffer[]];
    await pace();
    for await (const chunk of chunksOf(workspace.fileOf({ role, path }), sizeBytes)) {
      digest.update(chunk);
      if (isInline) chunks.push(chunk);
    }
    if (isInline) inlineRoom -= sizeBytes;
    const content = isInline ? Buffer.concat(chunks).toString("base64") : undefined;
    products.push({
      role,
      path,
      hash: digest.digest("hex"),
      sizeBytes,
      executable: role === "file" && (stats.mode & 0o100) !== 0,
      content,
    });
  }
  return products;
}

function chunksOf(file: string, sizeBytes: number): Buffer[] | AsyncIterable<Buffer> {
  if (sizeBytes === 0) return [];
  return sizeBytes <= SMALL_FILE_BYTES ? [readFileSync(file)] : createReadStream(file);
}

function unlessRefused<Result>(call: () => Result): Result | undefined {
  try {
    return call();
  } catch {
    return undefined;
  }
}

/** Never follows a link: the agent may read much that the job may not. */
class Search {
  readonly found = new Map<string, Found>();
  private readonly skipped = new Map<keyof typeof SKIPPED, string[]>();

  constructor(
    private readonly work: string,
    private readonly jobUid: number,
    private readonly staged: Staged,
  ) {}

  /** HTCondor's rule, on which jobs that unpack their software into a folder rely. */
  async changesAtTop(): Promise<void> {
    const inputFolders = new Set([...this.staged.inputs.keys()].map((path) => path.split("/")[0]));
    for (const name of await this.namesIn("")) {
      const stats = await this.inspect(name);
      if (stats?.isFile()) await this.add(name, stats, true);
      else if (stats && !inputFolders.has(name)) this.skip("folder", name);
    }
  }

  /** False if it is not there. */
  async declared(path: string): Promise<boolean> {
    if (path === ".") return this.addInside("", true).then(() => true);
    const parts = path.split(process.platform === "win32" ? /[/\\]/ : "/");
    let stats: Stats | undefined;
    for (let depth = 1; depth <= parts.length; depth++) {
      stats = await this.inspect(parts.slice(0, depth).join("/"), "may be absent");
      if (!stats) return false;
    }
    if (stats) await this.add(parts.join("/"), stats, false);
    return true;
  }

  notices(): string[] {
    return [...this.skipped].map(
      ([why, paths]) => `${SKIPPED[why]}: ${someOf(paths.map((path) => Array.from(path).slice(0, 80).join("")))}`,
    );
  }

  private async add(path: string, stats: Stats, onlyChanged: boolean): Promise<void> {
    if (stats.isDirectory()) {
      const isEmpty = (await this.addInside(path, onlyChanged)) === 0;
      if (isEmpty && !(onlyChanged && this.staged.inputs.has(path)))
        this.found.set(path, { role: "folder", path, stats });
      return;
    }
    const isUntouched = this.staged.inputs.get(path) === stats.size && stats.mtimeMs === this.staged.modifiedMs;
    if (!onlyChanged || !isUntouched) this.found.set(path, { role: "file", path, stats });
  }

  /** Gives the number of entries in the folder. */
  private async addInside(folder: string, onlyChanged: boolean): Promise<number> {
    const paths = await this.namesIn(folder);
    for (const path of paths) {
      if (this.found.size > LIMITS.filesPerJob) break;
      const stats = await this.inspect(path);
      if (stats) await this.add(path, stats, onlyChanged);
    }
    return paths.length;
  }

  private async namesIn(folder: string): Promise<string[]> {
    const names = await readdir(join(this.work, folder)).catch(() => this.skip("special", folder || ".") ?? []);
    return names.sort().map((name) => (folder ? `${folder}/${name}` : name));
  }

  /** The facts of an ordinary file or folder. Anything else is noted as skipped. */
  private async inspect(path: string, absence?: "may be absent"): Promise<Stats | undefined> {
    if (!isConfined(path)) return this.skip("name", path);
    await pace();
    const stats = unlessRefused(() => lstatSync(join(this.work, path)));
    if (!stats) return absence ? undefined : this.skip("name", path);
    if (isLink(join(this.work, path), stats)) return this.skip("link", path);
    const isOrdinary = (stats.isFile() || stats.isDirectory()) && !mayBeAnothers(stats, this.jobUid);
    const isReadable = unlessRefused(() => {
      accessSync(join(this.work, path), constants.R_OK);
      return true;
    });
    return isOrdinary && isReadable ? stats : this.skip("special", path);
  }

  private skip(why: keyof typeof SKIPPED, path: string): undefined {
    if (!this.skipped.has(why)) this.skipped.set(why, []);
    this.skipped.get(why)?.push(path);
  }
}
