import pLimit from "p-limit";
import { useCallback, useSyncExternalStore } from "react";
import { api } from "@/lib/client/hooks";
import { uploadFromBrowser } from "@/lib/client/upload";
import { runnerFor } from "@/lib/formats";
import { type FileEntry, isClutter, messageOf } from "@/lib/model";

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
  /** Set once the portal has it. */
  entry?: FileEntry;
  /** A zip that its contents will replace. */
  isArchive?: boolean;
  fault?: string;
  cancel?: () => void;
}

const inTurn = pLimit(4);
const PROGRESS_MS = 150;

const isProgram = (path: string): boolean =>
  runnerFor(path) !== "upload" || /\.(sub|submit|dag|condor|job|exe|bat)$/i.test(path);

/** A project's folder is the job's folder. A folder of data keeps its name, which the program will look for. */
function withoutProjectFolder<Each extends { path: string }>(files: Each[]): Each[] {
  const top = /^[^/]+\//.exec(files[0]?.path ?? "")?.[0];
  if (!top || !files.every(({ path }) => path.startsWith(top))) return files;
  const inside = files.map((each) => ({ ...each, path: each.path.slice(top.length) }));
  return inside.some(({ path }) => !path.includes("/") && isProgram(path)) ? inside : files;
}

const stored = (entry: FileEntry): DraftFile => {
  const sizeBytes = entry.kind === "file" ? entry.sizeBytes : 0;
  return { path: entry.path, sizeBytes, sentBytes: sizeBytes, entry };
};

export interface FileSetView {
  files: DraftFile[];
  /** Of the files that jobs can be given. It is the same array until one comes or goes. */
  paths: string[];
}

/** The files of a form. Each starts to upload as soon as it is added. */
export class FileSet {
  view: FileSetView = { files: [], paths: [] };
  private readonly files = new Map<string, DraftFile>();
  private readonly pending = new Set<Promise<void>>();
  private readonly listeners = new Set<() => void>();
  private timer: ReturnType<typeof setTimeout> | undefined;

  constructor(entries: FileEntry[] = []) {
    for (const entry of entries) this.files.set(entry.path, stored(entry));
    this.announce();
  }

  subscribe(listener: () => void): () => void {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  }

  add(dropped: Dropped[], { unpacks }: { unpacks: boolean }): void {
    const hasProgram = this.view.paths.some(isProgram);
    const wanted = dropped.filter(({ path }) => !isClutter(path));
    for (const { path, file } of hasProgram ? wanted : withoutProjectFolder(wanted)) {
      const controller = new AbortController();
      const isArchive = unpacks && dropped.length === 1 && /^[^/]*\.zip$/i.test(path);
      const draft: DraftFile = {
        path,
        sizeBytes: file.size,
        sentBytes: 0,
        source: file,
        isArchive,
        cancel: () => controller.abort(),
      };
      this.files.get(path)?.cancel?.();
      this.files.set(path, draft);
      const sending = inTurn(() => this.send(draft, file, controller.signal)).finally(() =>
        this.pending.delete(sending),
      );
      this.pending.add(sending);
    }
    this.announce();
  }

  remove(paths: string[] = [...this.files.keys()]): void {
    for (const path of paths) {
      this.files.get(path)?.cancel?.();
      this.files.delete(path);
    }
    this.announce();
  }

  /** Waits for the uploads. */
  async entries(): Promise<FileEntry[]> {
    while (this.pending.size > 0) await Promise.all(this.pending);
    const failed = [...this.files.values()].find(({ fault }) => fault);
    if (failed) throw new Error(`${failed.path}: ${failed.fault}`);
    return [...this.files.values()].flatMap(({ entry }) => entry ?? []);
  }

  async read(path: string): Promise<Uint8Array> {
    const { source, entry } = this.files.get(path) ?? {};
    const content =
      source ?? (entry?.kind === "file" ? await api.open("downloadFile", { hash: entry.hash }) : new Blob());
    return new Uint8Array(await content.arrayBuffer());
  }

  private async send(draft: DraftFile, file: File, signal: AbortSignal): Promise<void> {
    if (signal.aborted) return;
    const onProgress = (sentBytes: number): void => {
      draft.sentBytes = sentBytes;
      this.timer ??= setTimeout(() => this.announce("progress"), PROGRESS_MS);
    };
    try {
      const blob = await uploadFromBrowser(api, file, { onProgress, signal });
      if (draft.isArchive) await this.unpack(draft, blob.hash, signal);
      else draft.entry = { kind: "file", path: draft.path, executable: false, ...blob };
    } catch (error) {
      draft.fault = messageOf(error);
    }
    draft.cancel = undefined;
    onProgress(draft.sizeBytes);
  }

  private async unpack(archive: DraftFile, hash: string, signal: AbortSignal): Promise<void> {
    const { files } = await api.call("unpackFile", { hash }, { signal });
    this.files.delete(archive.path);
    for (const entry of this.view.paths.some(isProgram) ? files : withoutProjectFolder(files))
      this.files.set(entry.path, stored(entry));
    this.announce();
  }

  private announce(only?: "progress"): void {
    clearTimeout(this.timer);
    this.timer = undefined;
    const files = Array.from(this.files.values(), (each) => ({ ...each }));
    const usable = (): string[] =>
      files.filter(({ isArchive, entry }) => !isArchive && entry?.kind !== "folder").map(({ path }) => path);
    this.view = { files, paths: only ? this.view.paths : usable() };
    for (const listener of this.listeners) listener();
  }
}

export function useFileSet(set: FileSet): FileSetView {
  const subscribe = useCallback((listener: () => void) => set.subscribe(listener), [set]);
  return useSyncExternalStore(
    subscribe,
    () => set.view,
    () => set.view,
  );
}

/** Stands for a file that may not have been uploaded yet, and so has its path for a hash. */
export const standIn = (path: string, sizeBytes = 0): FileEntry => ({
  kind: "file",
  path,
  hash: path,
  sizeBytes,
  executable: false,
});
