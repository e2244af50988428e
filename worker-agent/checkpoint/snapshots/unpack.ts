// Puts a snapshot's files in place, over the job's inputs. No process of the job is running. The manifest is the user's
// data and the agent may be root, so each entry goes only into a folder that an earlier entry has made or checked.

import { execFileSync } from "node:child_process";
import { chmodSync, lchownSync, linkSync, lstatSync, lutimesSync, mkdirSync, readdirSync, symlinkSync } from "node:fs";
import { type FileHandle, open, readFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { quoted } from "@/lib/model";
import type { Baseline } from "../../attempt/outputs/baseline";
import { hashOfFile } from "../../cache/checked-files";
import { NoSpace, spareBytesIn } from "../../disk-space";
import { pace } from "../../pacing";
import { removeTree } from "../../platform/files";
import { NotRestored } from "../../platform/snapshots";
import { type Entry, type Manifest, type Parts, placeOf } from "./manifest";

type Stamped = Exclude<Entry, { kind: "name" }>;

const damaged = (): NotRestored => new NotRestored("Its list of files is damaged");

export class Unpacking {
  private readonly kinds = new Map<string, Entry["kind"]>();
  private readonly pieces: Iterator<string, undefined>;
  private piece: Buffer = Buffer.alloc(0);
  private readonly owner: { uid: number; gid: number };

  /** The pieces lie in `folder`. The baseline is changed so that it knows which inputs are no longer as given. */
  constructor(
    private readonly manifest: Manifest,
    private readonly folder: string,
    private readonly parts: Parts,
    private readonly baseline: Baseline,
  ) {
    this.pieces = manifest.pieces.values();
    this.owner = lstatSync(parts.temp);
  }

  async run(signal: AbortSignal): Promise<void> {
    const { entries, times } = this.manifest;
    const bytes = entries.reduce((sum, entry) => sum + (entry.kind === "file" ? entry.sizeBytes : 0), 0);
    if (bytes > spareBytesIn(this.folder)) throw new NoSpace();
    const listed = new Set(entries.map(({ path }) => path));
    for (const entry of entries) {
      await pace();
      signal.throwIfAborted();
      this.check(entry);
      await this.place(entry, listed, signal);
    }
    // Last, since a folder may be read-only, and gets a new time from whatever is put in it.
    for (const entry of entries.toReversed()) {
      await pace();
      if (entry.kind !== "name") this.stamp(entry);
    }
    this.baseline.beganMs = Math.min(this.baseline.beganMs, times.beganMs);
  }

  private check({ path, kind }: Entry): void {
    const isTop = !path.includes("/");
    const isInPlace = isTop
      ? kind === (path.startsWith("std") ? "file" : "folder")
      : this.kinds.get(dirname(path)) === "folder";
    if (!isInPlace || this.kinds.has(path)) throw damaged();
    this.kinds.set(path, kind);
  }

  private async place(entry: Entry, listed: Set<string>, signal: AbortSignal): Promise<void> {
    const place = placeOf(this.parts, entry.path);
    const there = lstatSync(place, { throwIfNoEntry: false });
    if (entry.kind === "input") {
      const isSame =
        there?.isFile() && there.size === entry.sizeBytes && (!entry.hash || entry.hash === (await hashOfFile(place)));
      if (!isSame) throw new NotRestored(`The input ${quoted(entry.path.slice("work/".length))} is no longer the same`);
    } else if (entry.kind === "folder" && there?.isDirectory()) {
      for (const name of readdirSync(place))
        if (!listed.has(`${entry.path}/${name}`)) await removeTree(join(place, name));
    } else {
      if (there) await removeTree(place);
      this.baseline.inodes.delete(entry.path.replace(/^work\//, ""));
      await this.make(entry, place, signal);
      if (!entry.path.startsWith("std")) lchownSync(place, this.owner.uid, this.owner.gid);
    }
  }

  private async make(entry: Exclude<Entry, { kind: "input" }>, place: string, signal: AbortSignal): Promise<void> {
    if (entry.kind === "folder") return void mkdirSync(place, { mode: 0o700 });
    if (entry.kind === "link") return symlinkSync(entry.target, place);
    if (entry.kind === "pipe") return void execFileSync("mkfifo", [place]);
    if (entry.kind === "name") {
      if (this.kinds.get(entry.of) !== "file" || entry.of.startsWith("std")) throw damaged();
      return linkSync(placeOf(this.parts, entry.of), place);
    }
    const file = await open(place, "wx", 0o600);
    await this.fill(file, entry.sizeBytes, signal).finally(() => file.close());
  }

  private async fill(file: FileHandle, sizeBytes: number, signal: AbortSignal): Promise<void> {
    for (let left = sizeBytes; left > 0;) {
      if (this.piece.length === 0) this.piece = await this.nextPiece(signal);
      const { bytesWritten } = await file.write(this.piece.subarray(0, left));
      this.piece = this.piece.subarray(bytesWritten);
      left -= bytesWritten;
    }
  }

  private nextPiece(signal: AbortSignal): Promise<Buffer> {
    const hash = this.pieces.next().value;
    if (hash === undefined) throw damaged();
    return readFile(join(this.folder, hash), { signal });
  }

  private stamp({ kind, path, mode, modifiedMs }: Stamped): void {
    const place = placeOf(this.parts, path);
    if (path.startsWith("std")) return;
    if (kind !== "link" && (lstatSync(place).mode & 0o1777) !== mode) chmodSync(place, mode);
    // The other machine's clock may have been ahead, and a time in the future is taken for an archive's.
    const isOfJob = modifiedMs >= this.manifest.times.beganMs;
    const seconds = (isOfJob ? Math.min(modifiedMs, this.baseline.beganMs) : modifiedMs) / 1000;
    if (kind !== "input") lutimesSync(place, seconds, seconds);
  }
}
