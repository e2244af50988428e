import pLimit from "p-limit";
import { useCallback, useSyncExternalStore } from "react";
import { api } from "@/lib/client/hooks";
import { uploadFromBrowser } from "@/lib/client/upload";
import { type FileEntry, isClutter, LIMITS, looksExecutable, messageOf, SIGNATURE_BYTES } from "@/lib/model";
import { correctedFolderAmong, folderAround, folderOfNamesakes, prefixFor } from "./placement";
import { filesOfCrowdedZip, type ZippedFile } from "./zip-listing";

export interface Dropped {
  path: string;
  file: File;
}

export interface DraftFile {
  path: string;
  sizeBytes: number;
  sentBytes: number;
  /** Absent for one that came out of a zip, or from an earlier batch. */
  source?: File;
  /** For one that is still in a zip which has not been uploaded. */
  zipped?: ZippedFile & { zip: File };
  /** Set once the portal has it. */
  entry?: FileEntry;
  /** A zip that its contents will replace. */
  isArchive?: boolean;
  fault?: string;
  /** It has replaced a program. */
  wasExecutable?: boolean;
  /** Higher for a file that was added later, to any set. Absent for one from an earlier batch. */
  turn?: number;
  /** Set from the start of its upload. */
  upload?: AbortController;
}

/** What became of the folder that was added last. */
export interface Placed {
  /** Its own name, with a final slash. */
  folder: string;
  /** What its files' paths start with now. */
  prefix: string;
  /** The paths of the earlier files whose place it took. */
  replaced: string[];
  /** Earlier files that it does not have, if it replaced any. */
  leftOver: string[];
}

export interface FileSetView {
  files: DraftFile[];
  /** Of the files that jobs can be given. It is the same array until one comes, goes or is replaced. */
  paths: string[];
  /** Counts those changes. */
  revision: number;
  placed?: Placed;
  /** The loose files that were added last have namesakes in this folder, which they have not replaced. */
  namesakesIn?: string;
  /** The paths that `restore` would bring back. */
  discarded?: string[];
}

const inTurn = pLimit(4);
const PROGRESS_MS = 150;
let turns = 0;

const stored = (entry: FileEntry): DraftFile => {
  const sizeBytes = entry.kind === "file" ? entry.sizeBytes : 0;
  return { path: entry.path, sizeBytes, sentBytes: sizeBytes, entry };
};

const stillZipped = (file: ZippedFile, zip: File): DraftFile => ({
  path: file.name,
  sizeBytes: file.sizeBytes,
  sentBytes: 0,
  zipped: { ...file, zip },
  entry: file.isFolder ? { kind: "folder", path: file.name } : undefined,
});

/**
 * The files of a form. Each starts to upload as soon as it is added, unless there are more than one job may take: those
 * wait until the form has been found to share them out between its jobs, and is submitted.
 */
export class FileSet {
  view: FileSetView = { files: [], paths: [], revision: 0 };
  private readonly files = new Map<string, DraftFile>();
  private readonly pending = new Set<Promise<void>>();
  private readonly listeners = new Set<() => void>();
  private discarded: DraftFile[][] = [];
  private timer: ReturnType<typeof setTimeout> | undefined;
  private latest: { placed: Placed; added: DraftFile[]; displaced: DraftFile[]; namesakesIn?: string } | undefined;

  /** `beside` is for the inputs of a program that is chosen elsewhere. It gives the other paths in the job's folder. */
  constructor(
    entries: FileEntry[] = [],
    private readonly beside?: () => string[],
    private readonly prefixOfFolder = prefixFor,
  ) {
    for (const entry of entries) this.files.set(entry.path, stored(entry));
    this.announce();
  }

  subscribe(listener: () => void): () => void {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  }

  add(dropped: Dropped[], { unpacks }: { unpacks: boolean }): void {
    this.discarded = [];
    const drafts = dropped
      .filter(({ path }) => !isClutter(path))
      .map(({ path, file }) => {
        const isArchive = unpacks && dropped.length === 1 && /^[^/]*\.zip$/i.test(path);
        return { path, sizeBytes: file.size, sentBytes: 0, source: file, isArchive };
      });
    const paths = drafts.map(({ path }) => path);
    const project = folderAround(paths) ? undefined : correctedFolderAmong(paths, this.view.paths);
    if (!project) return this.place(drafts);
    const inProject = drafts.filter(({ path }) => path.startsWith(project));
    const others = drafts.filter(({ path }) => !path.startsWith(project));
    this.place(others);
    this.place(inProject);
  }

  /** As the user's own act, which `restore` undoes. A file that was edited here exists nowhere else. */
  discard(paths: string[] = [...this.files.keys()]): void {
    this.discarded.push(paths.flatMap((path) => this.files.get(path) ?? []));
    this.remove(paths);
  }

  /** Brings back what was discarded last. Adding files ends that chance. */
  restore(): void {
    for (const draft of this.discarded.pop() ?? []) this.files.set(draft.path, draft);
    this.latest = undefined;
    this.changed();
  }

  remove(paths: string[] = [...this.files.keys()]): void {
    for (const path of paths) {
      this.files.get(path)?.upload?.abort();
      this.files.delete(path);
    }
    this.latest = undefined;
    this.changed();
  }

  /** Puts other contents in a file's place, whatever they are called on the user's computer. */
  replace(path: string, file: File): void {
    const before = this.files.get(path);
    before?.upload?.abort();
    const wasExecutable = before?.wasExecutable ?? (before?.entry?.kind === "file" && before.entry.executable);
    this.files.set(path, { path, sizeBytes: file.size, sentBytes: 0, source: file, turn: ++turns, wasExecutable });
    this.latest = undefined;
    this.changed();
  }

  /** Lists files that a form had when it was left, and that the portal does not have. They must be added again or removed. */
  noteLost(paths: string[]): this {
    const fault = "The portal does not have it, since its upload did not finish or has expired. Add it again.";
    for (const path of paths) this.files.set(path, { path, sizeBytes: 0, sentBytes: 0, fault });
    this.announce();
    return this;
  }

  /** Puts what was added last under another prefix, and brings back what it had replaced. */
  move(prefix: string): void {
    if (!this.latest) return;
    const { placed, added, displaced } = this.latest;
    for (const { path } of added) this.files.delete(path);
    for (const draft of displaced) this.files.set(draft.path, draft);
    for (const draft of added) draft.path = placed.folder + draft.path.slice(placed.prefix.length);
    this.place(added, prefix);
  }

  /** Waits for the uploads. */
  async entries(): Promise<FileEntry[]> {
    this.startUploads();
    while (this.pending.size > 0) await Promise.all(this.pending);
    await this.sendWaitingZips();
    const failed = [...this.files.values()].find(({ fault }) => fault);
    if (failed) throw new Error(`${failed.path}: ${failed.fault}`);
    return [...this.files.values()].flatMap(({ entry, path }) => (entry ? { ...entry, path } : []));
  }

  async read(path: string): Promise<Uint8Array> {
    const { source, entry, zipped } = this.files.get(path) ?? {};
    if (zipped && !entry) return zipped.read();
    const uploaded = async (): Promise<ArrayBuffer> =>
      (entry?.kind === "file" ? await api.open("downloadFile", { hash: entry.hash }) : new Blob()).arrayBuffer();
    if (!source) return new Uint8Array(await uploaded());
    // A browser refuses to read a file that has been saved again since it was chosen.
    return new Uint8Array(await (entry ? source.arrayBuffer().catch(uploaded) : source.arrayBuffer()));
  }

  private place(added: DraftFile[], chosenPrefix?: string): void {
    const folder = folderAround(added.map(({ path }) => path)) ?? "";
    const inside = added.map(({ path }) => path.slice(folder.length));
    const earlier = usablePaths([...this.files.values()]);
    const destination = { present: [...earlier, ...(this.beside?.() ?? [])], hasProgram: this.beside !== undefined };
    const prefix = chosenPrefix ?? (folder && this.prefixOfFolder(folder, inside, destination));
    const displaced: DraftFile[] = [];
    for (const draft of added) {
      draft.path = prefix + draft.path.slice(folder.length);
      draft.turn = ++turns;
      const before = this.files.get(draft.path);
      if (before) displaced.push(before);
      this.files.set(draft.path, draft);
    }
    // Their uploads start again if the folder is moved.
    for (const { upload } of displaced) upload?.abort();
    const replaced = new Set(displaced.map(({ path }) => path));
    const leftOver = earlier.filter((path) => replaced.size > 0 && path.startsWith(prefix) && !replaced.has(path));
    const namesakesIn = folder || prefix ? undefined : folderOfNamesakes(inside, earlier);
    this.latest = { placed: { folder, prefix, replaced: [...replaced], leftOver }, added, displaced, namesakesIn };
    this.changed();
  }

  private changed(): void {
    if (this.files.size <= LIMITS.filesPerJob) this.startUploads();
    this.announce();
  }

  private startUploads(): void {
    for (const draft of this.files.values()) {
      const { source, entry, upload } = draft;
      if (!source || entry || upload?.signal.aborted === false) continue;
      const controller = new AbortController();
      draft.upload = controller;
      const sending = inTurn(() => this.send(draft, source, controller.signal)).finally(() =>
        this.pending.delete(sending),
      );
      this.pending.add(sending);
    }
  }

  private async send(draft: DraftFile, file: File, signal: AbortSignal): Promise<void> {
    if (signal.aborted) return;
    const onProgress = (sentBytes: number): void => {
      draft.sentBytes = sentBytes;
      this.timer ??= setTimeout(() => this.announce("progress"), PROGRESS_MS);
    };
    try {
      const crowded = draft.isArchive ? await filesOfCrowdedZip(file) : undefined;
      if (crowded) {
        if (!signal.aborted)
          this.replaceArchive(
            draft,
            crowded.map((each) => stillZipped(each, file)),
          );
        return;
      }
      // A browser is not told a file's mode.
      const start = new Uint8Array(await file.slice(0, SIGNATURE_BYTES).arrayBuffer());
      const blob = await uploadFromBrowser(api, file, { onProgress, signal });
      const executable = draft.wasExecutable === true || looksExecutable(draft.path, start);
      if (draft.isArchive) await this.unpack(draft, blob.hash, signal);
      else draft.entry = { kind: "file", path: draft.path, executable, ...blob };
    } catch (error) {
      if (!signal.aborted) draft.fault = messageOf(error);
    }
    onProgress(draft.sizeBytes);
  }

  private async unpack(archive: DraftFile, hash: string, signal: AbortSignal): Promise<void> {
    const { files } = await api.call("unpackFile", { hash }, { signal });
    this.replaceArchive(archive, files.map(stored));
  }

  private replaceArchive(archive: DraftFile, contents: DraftFile[]): void {
    this.files.delete(archive.path);
    this.place(contents);
  }

  private async sendWaitingZips(): Promise<void> {
    const waiting = [...this.files.values()].filter(({ entry }) => !entry);
    for (const zip of new Set(waiting.flatMap(({ zipped }) => zipped?.zip ?? []))) {
      const { hash } = await uploadFromBrowser(api, zip, { onProgress() {}, signal: new AbortController().signal });
      const { files } = await api.call("unpackFile", { hash });
      const unpacked = new Map(files.map((entry) => [entry.path, entry]));
      for (const draft of waiting.filter(({ zipped }) => zipped?.zip === zip)) {
        draft.entry = unpacked.get(draft.zipped?.name ?? "");
        if (!draft.entry) draft.fault = `Its name in ${zip.name} cannot be read. Add the unpacked folder instead.`;
      }
    }
    if (waiting.length > 0) this.announce("progress");
  }

  private announce(only?: "progress"): void {
    clearTimeout(this.timer);
    this.timer = undefined;
    const files = Array.from(this.files.values(), (each) => ({ ...each }));
    const { placed, namesakesIn } = this.latest ?? {};
    const discarded = this.discarded.at(-1)?.map(({ path }) => path);
    const latest = { placed: placed?.folder ? placed : undefined, namesakesIn, discarded };
    this.view = only
      ? { ...this.view, files }
      : { files, paths: usablePaths(files), revision: this.view.revision + 1, ...latest };
    for (const listener of this.listeners) listener();
  }
}

const usablePaths = (files: DraftFile[]): string[] =>
  files.filter(({ isArchive, entry }) => !isArchive && entry?.kind !== "folder").map(({ path }) => path);

export function useFileSet(set: FileSet): FileSetView {
  const subscribe = useCallback((listener: () => void) => set.subscribe(listener), [set]);
  return useSyncExternalStore(
    subscribe,
    () => set.view,
    () => set.view,
  );
}

/** Why a form cannot yet show what it would run: the files of a zip are not known until it has been unpacked. */
export function obstacleIn({ files }: FileSetView): string | undefined {
  const archive = files.find(({ isArchive }) => isArchive);
  if (!archive) return undefined;
  return archive.fault
    ? `${archive.path} could not be unpacked. Remove it.`
    : `Waiting for ${archive.path} to be unpacked.`;
}
