import { type FileEntry, isConfined, normalise, resolvePath } from "@/lib/model";
import type { Folder } from "../folder";

/** A workflow's files as a folder. `nameOf` gives the one name under which a path is kept. */
export class WorkflowFolder implements Folder {
  readonly absence = "was not uploaded with the workflow, and no node has written it";

  constructor(
    private readonly files: ReadonlyMap<string, FileEntry>,
    private readonly nameOf: (path: string) => string,
    private readonly bytesOf: (hash: string) => Uint8Array,
  ) {}

  kindOf(path: string): "file" | "folder" | undefined {
    return this.files.get(this.nameOf(path))?.kind ?? (this.inside(path).next().done ? undefined : "folder");
  }

  list(path: string): string[] {
    return [...new Set(Array.from(this.inside(path), (entry) => entry.path.replace(/\/[^]*/, "")))];
  }

  sizeOf(path: string): number {
    const entry = this.files.get(this.nameOf(path));
    return entry?.kind === "file" ? entry.sizeBytes : 0;
  }

  read(path: string): Uint8Array {
    const entry = this.files.get(this.nameOf(path));
    return entry?.kind === "file" && entry.sizeBytes > 0 ? this.bytesOf(entry.hash) : new Uint8Array();
  }

  /** The files at and under these paths, as a batch that uses those paths must list them. */
  entriesFor(paths: string[]): FileEntry[] {
    const found = new Map<string, FileEntry>();
    for (const path of paths.map(normalise)) {
      const exact = this.files.get(this.nameOf(path));
      if (exact) found.set(path, { ...exact, path });
      if (exact?.kind === "file") continue;
      for (const entry of this.inside(path))
        found.set(resolvePath(path, entry.path), { ...entry, path: resolvePath(path, entry.path) });
    }
    return Array.from(found.values(), (entry) =>
      entry.kind === "file"
        ? {
            kind: entry.kind,
            path: entry.path,
            hash: entry.hash,
            sizeBytes: entry.sizeBytes,
            executable: entry.executable,
          }
        : { kind: entry.kind, path: entry.path },
    );
  }

  /** With paths that start from the folder. */
  private *inside(folder: string): Generator<FileEntry> {
    const name = this.nameOf(folder);
    const prefix = name === "." ? "" : `${name}/`;
    for (const entry of this.files.values()) {
      const path = entry.path.slice(prefix.length);
      if (entry.path.startsWith(prefix) && isConfined(path)) yield { ...entry, path };
    }
  }
}
