import type { Readable } from "node:stream";

export interface StoredBlob {
  name: string;
  sizeBytes: number;
}

/** Where files lie, by name: a folder, or a bucket. What they hold is for `Blobs` to check. */
export interface Backend {
  /** For messages. It holds no secret. */
  readonly place: string;
  /** The local folder in which a file waits until it is whole and checked. */
  readonly incoming: string;
  /** Takes over a finished local file. It is durable when this returns, and never visible in part. */
  take(draft: string, name: string): Promise<void>;
  read(name: string, range?: { from: number; length: number }): Promise<Readable>;
  /** For a small file, whose stream would cost more than its bytes. */
  readWhole(name: string): Promise<Buffer>;
  /** Undefined if there is no such file. */
  sizeOf(name: string): Promise<number | undefined>;
  /** For a reader that must seek. The path is good until `use` ends. */
  withLocalCopy<Result>(name: string, use: (path: string) => Promise<Result>): Promise<Result>;
  /** Only names that `FILE_NAME` matches. */
  list(): AsyncIterable<StoredBlob>;
  remove(name: string): Promise<void>;
}

/** A hash, and the generation of one whose deletion was once cut short. */
export const FILE_NAME = /^([0-9a-f]{64})(?:\.(\d+))?$/;

/** Files are spread over 256 folders. */
export const relativePathOf = (name: string): string => (FILE_NAME.test(name) ? `${name.slice(0, 2)}/${name}` : name);
