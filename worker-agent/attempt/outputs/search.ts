import { accessSync, constants, lstatSync, readdirSync, type Stats } from "node:fs";
import { readdir } from "node:fs/promises";
import { join } from "node:path";
import { baseName, formatBytes, formatCount, isConfined, LIMITS, type OutputRole, someOf } from "@/lib/model";
import { withSlashes } from "../../platform/files";
import { isLink, mayBeAnothers } from "../../platform/symlinks";
import { isSmallFolder, pace } from "../../pacing";
import { type Baseline, isAsGiven } from "./baseline";
import { withoutBulk } from "./bulk";
import { Unpacked } from "./unpacked";

export interface Found {
  role: OutputRole;
  path: string;
  sizeBytes: number;
  executable: boolean;
  /** With this hash, it is an input that has not changed. */
  hashAsGiven?: string;
}

const UNLESS_NAMED = "is brought back only if transfer_output_files names it";
const SKIPPED = {
  link: "Links are not brought back",
  special: "These are not ordinary files that the job made and can read, so they were not brought back",
  name: "These names cannot be brought back",
  unpacked: `What came out of an input archive ${UNLESS_NAMED}, and was left in`,
  software: `Installed software ${UNLESS_NAMED}`,
  bulk: `The job's folders held over ${formatCount(LIMITS.filesPerJob)} files or ${formatBytes(LIMITS.undeclaredFolderBytes)}. The largest part ${UNLESS_NAMED}, and was left`,
};

/** Folders that hold installed software, by their own names or by something in them. */
const SOFTWARE = { names: ["node_modules", ".git"], marks: ["conda-meta", "pyvenv.cfg"] };
/** Python makes this beside every module that it imports. Nobody wants it back, or to be told of it. */
const BYTECODE = "__pycache__";
/** A folder with more is left whole, since listing it would take the PC's memory. */
const MOST_LISTED = 200_000;

/** `all` of a declared output, its `changed` files for `./`, or only the `results` among those. */
type Wanted = "all" | "changed" | "results";

/** Those of one depth keep their order. */
export function shallowestFirst<Each extends Pick<Found, "path">>(all: Each[]): Each[] {
  const depths = all.map((each) => ({ each, depth: each.path.split("/").length }));
  return depths.sort((one, other) => one.depth - other.depth).map(({ each }) => each);
}

const list = async (folder: string): Promise<string[]> =>
  isSmallFolder(lstatSync(folder)) ? readdirSync(folder) : readdir(folder);

function unlessRefused<Result>(call: () => Result): Result | undefined {
  try {
    return call();
  } catch {
    return undefined;
  }
}

/** Finds a job's outputs. It never follows a link: the agent may read much that the job may not. */
export class Search {
  readonly found = new Map<string, Found>();
  private readonly skipped = new Map<keyof typeof SKIPPED, Set<string>>();
  private readonly unpacked: Unpacked;

  constructor(
    private readonly work: string,
    private readonly jobUid: number,
    private readonly baseline: Baseline,
  ) {
    this.unpacked = new Unpacked(work, baseline, async (path) => {
      const stats = await this.reach(path);
      return stats?.isFile() === true && this.isUntouched(path, stats);
    });
  }

  /** For a job that declares no outputs: what it made or changed, without the software and the bulk in its folders. */
  async results(): Promise<void> {
    const inFolders: Found[][] = [];
    for (const name of await this.namesIn("")) {
      const stats = await this.inspect(name);
      if (stats?.isFile()) await this.add(name, stats, "changed", this.found);
      else if (stats) inFolders.push(await this.resultsIn(name, stats));
    }
    const { kept, leftOut } = withoutBulk(inFolders.flat(), Math.max(LIMITS.filesPerJob - this.found.size, 0));
    for (const entry of kept) this.found.set(entry.path, entry);
    for (const path of leftOut) this.skip("bulk", path);
  }

  /** False if it is not there. */
  async declared(path: string): Promise<boolean> {
    if (path === ".") return this.addEach(await this.namesIn(""), "changed", this.found).then(() => true);
    const portable = withSlashes(path);
    const stats = await this.reach(portable);
    if (stats) await this.add(portable, stats, "all", this.found);
    return stats !== undefined;
  }

  /** The files and folders that `results` has left out for their size or their number. */
  get bulk(): string[] {
    return [...(this.skipped.get("bulk") ?? [])];
  }

  notices(): string[] {
    return [...this.skipped].map(
      ([why, paths]) => `${SKIPPED[why]}: ${someOf([...paths].map((path) => Array.from(path).slice(0, 80).join("")))}`,
    );
  }

  private async resultsIn(folder: string, stats: Stats): Promise<Found[]> {
    const found = new Map<string, Found>();
    await this.add(folder, stats, "results", found);
    return found.size > MOST_LISTED ? (this.skip("bulk", folder) ?? []) : [...found.values()];
  }

  private async add(path: string, stats: Stats, wanted: Wanted, found: Map<string, Found>): Promise<void> {
    if (stats.isDirectory()) {
      const inside = await this.namesIn(path);
      if (wanted === "results" && this.isSoftware(path, inside)) return;
      if (inside.length > 0) return this.addEach(inside, wanted, found);
    }
    if (wanted !== "all" && this.isUntouched(path, stats)) return;
    if (wanted === "results" && (await this.unpacked.includes(path, stats)))
      return this.skip("unpacked", path.split("/", 1).join());
    const isFile = stats.isFile();
    const executable = isFile && (stats.mode & 0o100) !== 0;
    const hashAsGiven = wanted === "all" ? undefined : this.baseline.lentHashes.get(path);
    found.set(path, {
      role: isFile ? "file" : "folder",
      path,
      sizeBytes: isFile ? stats.size : 0,
      executable,
      hashAsGiven,
    });
  }

  private async addEach(paths: string[], wanted: Wanted, found: Map<string, Found>): Promise<void> {
    for (const path of paths) {
      // Beyond the limit the files at the top are still listed, since they are the first to be kept.
      if (found.size > (wanted === "results" || !path.includes("/") ? MOST_LISTED : LIMITS.filesPerJob)) return;
      const stats = await this.inspect(path, { wanted });
      if (stats) await this.add(path, stats, wanted, found);
    }
  }

  private isUntouched(path: string, stats: Stats): boolean {
    return stats.isDirectory() ? this.baseline.inputs.has(path) : isAsGiven(this.baseline, path, stats);
  }

  private isSoftware(folder: string, inside: string[]): boolean {
    const name = baseName(folder);
    const isInstalled = SOFTWARE.names.includes(name) || inside.some((path) => SOFTWARE.marks.includes(baseName(path)));
    if (isInstalled) this.skip("software", folder);
    return isInstalled || name === BYTECODE;
  }

  private async namesIn(folder: string): Promise<string[]> {
    const names = await list(join(this.work, folder)).catch(() => this.skip("special", folder || ".") ?? []);
    return names.sort().map((name) => (folder ? `${folder}/${name}` : name));
  }

  /** As `inspect`, for a path that may be absent, or may lead through a link. */
  private async reach(path: string): Promise<Stats | undefined> {
    const parts = path.split("/");
    let stats: Stats | undefined;
    for (let depth = 1; depth <= parts.length; depth++) {
      stats = await this.inspect(parts.slice(0, depth).join("/"), { mayBeAbsent: true });
      if (!stats) return undefined;
    }
    return stats;
  }

  /** The facts of an ordinary file or folder. Anything else is noted as skipped. */
  private async inspect(
    path: string,
    how: { mayBeAbsent?: boolean; wanted?: Wanted } = {},
  ): Promise<Stats | undefined> {
    if (!isConfined(path)) return this.skip("name", path);
    if (this.baseline.neverOutputs.includes(path)) return undefined;
    await pace();
    const file = join(this.work, path);
    const stats = unlessRefused(() => lstatSync(file));
    if (!stats) return how.mayBeAbsent ? undefined : this.skip("name", path);
    if (isLink(file, stats))
      return how.wanted === "results" && this.unpacked.hasTimeOfArchive(stats) ? undefined : this.skip("link", path);
    const isOrdinary = (stats.isFile() || stats.isDirectory()) && !mayBeAnothers(stats, this.jobUid);
    const isReadable = unlessRefused(() => {
      accessSync(file, constants.R_OK);
      return true;
    });
    return isOrdinary && isReadable ? stats : this.skip("special", path);
  }

  private skip(why: keyof typeof SKIPPED, path: string): undefined {
    this.skipped.set(why, (this.skipped.get(why) ?? new Set<string>()).add(path));
  }
}
