import { buffer } from "node:stream/consumers";
import { LRUCache } from "lru-cache";
import { Blobs } from "@/lib/blobs";
import { WorkflowFolder } from "@/lib/formats";
import type { FileEntry } from "@/lib/model";
/** Thrown through a parser that wants a file which has yet to be read from the disk. */
class Unread extends Error {
  constructor(readonly hash: string) {
    super("The file has not been read yet.");
  }
}

/** Lets the parsers, which do no I/O, read stored files: a parse is begun again for each file that it turns out to need. */
export class StoredTexts {
  private readonly cached = new LRUCache<string, Uint8Array>({
    maxSize: 64 * 1024 ** 2,
    sizeCalculation: ({ length }) => length + 100,
  });

  constructor(private readonly blobs: Blobs) {}

  async parse<Result>(
    files: ReadonlyMap<string, FileEntry>,
    nameOf: (path: string) => string,
    parse: (folder: WorkflowFolder) => Result,
  ): Promise<Result> {
    const loaded = new Map<string, Uint8Array>();
    const folder = new WorkflowFolder(files, nameOf, (hash) => {
      const bytes = loaded.get(hash) ?? this.cached.get(hash);
      if (!bytes) throw new Unread(hash);
      return bytes;
    });
    for (;;) {
      try {
        return parse(folder);
      } catch (error) {
        if (!(error instanceof Unread)) throw error;
        const bytes = await buffer(this.blobs.read(error.hash));
        loaded.set(error.hash, bytes);
        this.cached.set(error.hash, bytes);
      }
    }
  }
}
