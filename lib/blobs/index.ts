import { join } from "node:path";
import type { BucketSettings } from "./bucket-settings";
import { FolderShelf } from "./folder-shelf";
import type { Shelf } from "./shelf";

export { Blobs, type Deletions, type Listed, type Sweep } from "./blobs";
export { type BucketSettings, bucketSettingsIn } from "./bucket-settings";
export { checkDiskSpace, namingFullDisk } from "./disk-space";
export { type Blob, EMPTY_HASH } from "./drafts";
export { readLabel, removeLabel, writeLabel } from "./label";
export { probeBucket } from "./probe";
export { FolderShelf, type Shelf };

/** Changes nothing. With a bucket, the folder holds only files that are on their way to it. */
export async function openShelf(folder: string, bucket: BucketSettings | undefined): Promise<Shelf> {
  if (!bucket) return new FolderShelf(folder);
  // The S3 client is large, and on Node 20 it would put a notice for developers among the log's lines.
  process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED = "true";
  const { BucketShelf } = await import("./bucket-shelf");
  return BucketShelf.open(bucket, join(folder, "incoming"));
}
