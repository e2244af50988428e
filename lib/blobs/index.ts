import { createHash, randomUUID } from "node:crypto";
import { createReadStream, createWriteStream } from "node:fs";
import { mkdir, open, rename, rm } from "node:fs/promises";
import { dirname, join } from "node:path";
import { type Readable, Transform } from "node:stream";
import { buffer } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { type FileEntry, formatBytes, invalid, LIMITS, Refusal } from "@/lib/model";
import { unpackZip } from "./zip";

export interface Blob {
  hash: string;
  sizeBytes: number;
}

export const tooLargeAFile = (limitBytes: number): Refusal =>
  new Refusal("too-large", `A file may be at most ${formatBytes(limitBytes)}.`);

/** Files by their SHA-256. One is visible only when it is whole, checked and on the disk. */
export class Blobs {
  private constructor(private readonly root: string) {}

  /** Drops what uploads were cut short when the last portal stopped. */
  static async open(root: string): Promise<Blobs> {
    await rm(join(root, "incoming"), { recursive: true, force: true });
    await mkdir(join(root, "incoming"), { recursive: true });
    return new Blobs(root);
  }

  async put(
    source: AsyncIterable<Uint8Array>,
    { hash: expected, limitBytes = LIMITS.fileBytes }: { hash?: string; limitBytes?: number } = {},
  ): Promise<Blob> {
    const draft = join(this.root, "incoming", randomUUID());
    try {
      const blob = await receive(source, draft, limitBytes);
      if (expected !== undefined && blob.hash !== expected)
        throw invalid("The file does not match its hash. It changed, or was damaged on the way.");
      await this.settle(draft, this.pathOf(blob.hash));
      return blob;
    } catch (error) {
      await rm(draft, { force: true });
      throw error;
    }
  }

  /** Takes over a file on the same disk, without copying it. Nothing else may still be writing to it. */
  async adopt(path: string): Promise<Blob> {
    const [digest, file] = [createHash("sha256"), await open(path, "r+")];
    let sizeBytes = 0;
    try {
      for await (const chunk of file.createReadStream({
        autoClose: false,
        highWaterMark: 1024 ** 2,
      }) as AsyncIterable<Buffer>) {
        digest.update(chunk);
        sizeBytes += chunk.length;
      }
      await file.chmod(0o600);
      await file.sync();
    } finally {
      await file.close();
    }
    const hash = digest.digest("hex");
    await this.settle(path, this.pathOf(hash));
    return { hash, sizeBytes };
  }

  /** The files in a stored zip. */
  unpack(hash: string): Promise<FileEntry[]> {
    return unpackZip(this.pathOf(hash), (source) => this.put(source));
  }

  /** Fails before its last bytes if the file no longer matches its hash, so that no reader takes it for whole. */
  read(hash: string): Readable {
    const checked = verifier(hash);
    pipeline(createReadStream(this.pathOf(hash)), checked).catch(() => {}); // The reader gets the error from `checked`.
    return checked;
  }

  /** Unchecked, since only the whole file has a hash. */
  slice(hash: string, from: number, length: number): Promise<Buffer> {
    return buffer(createReadStream(this.pathOf(hash), { start: from, end: from + length - 1 }));
  }

  private pathOf(hash: string): string {
    if (!/^[0-9a-f]{64}$/.test(hash)) throw invalid("That is not a SHA-256.");
    return join(this.root, hash.slice(0, 2), hash);
  }

  private async settle(draft: string, path: string): Promise<void> {
    if (await mkdir(dirname(path), { recursive: true })) await syncFolder(this.root);
    await rename(draft, path);
    await syncFolder(dirname(path));
  }
}

async function receive(source: AsyncIterable<Uint8Array>, path: string, limitBytes: number): Promise<Blob> {
  const digest = createHash("sha256");
  let sizeBytes = 0;
  async function* counted(): AsyncGenerator<Uint8Array> {
    for await (const chunk of source) {
      if ((sizeBytes += chunk.length) > limitBytes) throw tooLargeAFile(limitBytes);
      digest.update(chunk);
      yield chunk;
    }
  }
  const file = createWriteStream(path, { flush: true, mode: 0o600 });
  // A source that fails at once outruns the opening, which would make the file after the clean-up has removed it.
  await pipeline(counted, file).finally(() => new Promise((closed) => file.close(closed)));
  return { hash: digest.digest("hex"), sizeBytes };
}

function verifier(hash: string): Transform {
  const digest = createHash("sha256");
  let heldBack: Buffer | undefined;
  return new Transform({
    transform(chunk: Buffer, _, done) {
      digest.update(chunk);
      const previous = heldBack;
      heldBack = chunk;
      done(null, previous);
    },
    flush(done) {
      done(digest.digest("hex") === hash ? null : new Error(`Stored file ${hash} is damaged.`), heldBack);
    },
  });
}

async function syncFolder(path: string): Promise<void> {
  if (process.platform === "win32") return; // It cannot open a folder, and NTFS journals a rename.
  const folder = await open(path, "r");
  await folder.sync().finally(() => folder.close());
}
