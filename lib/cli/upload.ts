import { createHash } from "node:crypto";
import { createReadStream, readdirSync, type Stats, statSync } from "node:fs";
import { resolve } from "node:path";
import pLimit from "p-limit";
import type { Client } from "@/lib/client";
import { type FileEntry, formatBytes, LIMITS, normalise, tooManyFiles } from "@/lib/model";
import { patiently } from "./connection";
import { progressBar } from "./terminal";

export async function hashOfFile(path: string): Promise<string> {
  const digest = createHash("sha256");
  for await (const chunk of createReadStream(path) as AsyncIterable<Buffer>) digest.update(chunk);
  return digest.digest("hex");
}

/** The files and empty folders under the paths. Links are followed, as the user made them. */
function survey(root: string, paths: string[]): Map<string, Stats> {
  const found = new Map<string, Stats>();
  const visit = (path: string, above: string[]): void => {
    const stats = statSync(resolve(root, path), { throwIfNoEntry: false });
    if (!stats) throw new Error(`${path} is a link to something that does not exist.`);
    if (!stats.isFile() && !stats.isDirectory())
      throw new Error(`${path} is a device or a pipe, not an ordinary file.`);
    if (stats.size > LIMITS.fileBytes)
      throw new Error(`${path} is larger than ${formatBytes(LIMITS.fileBytes)}, the limit for a file.`);
    const identity = `${stats.dev}:${stats.ino}`;
    if (above.includes(identity)) throw new Error(`${path} is a link to a folder that holds it.`);
    const names = stats.isDirectory() ? readdirSync(resolve(root, path)) : [];
    if (names.length === 0 && found.set(path, stats).size > LIMITS.filesPerBatch) throw tooManyFiles();
    for (const name of names) visit(normalise(`${path}/${name}`), [...above, identity]);
  };
  for (const path of new Set(paths.map(normalise))) visit(path, []);
  return found;
}

/** Sends what the portal does not yet have from this user, and gives the batch's list of files. */
export async function uploadPaths(client: Client, root: string, paths: string[]): Promise<FileEntry[]> {
  const entries = await pLimit(8).map(survey(root, paths), async ([path, stats]): Promise<FileEntry> => {
    if (stats.isDirectory()) return { kind: "folder", path };
    return {
      kind: "file",
      path,
      hash: await hashOfFile(resolve(root, path)),
      sizeBytes: stats.size,
      executable: (stats.mode & 0o100) !== 0,
    };
  });
  const files = new Map(entries.flatMap((entry) => (entry.kind === "file" ? [[entry.hash, entry] as const] : [])));
  if (files.size === 0) return entries;
  const { missing } = await patiently(60, () => client.call("findMissingFiles", { hashes: [...files.keys()] }));
  await send(
    client,
    root,
    missing.flatMap((hash) => files.get(hash) ?? []),
  );
  return entries;
}

async function send(client: Client, root: string, files: Extract<FileEntry, { kind: "file" }>[]): Promise<void> {
  if (files.length === 0) return;
  const totalBytes = files.reduce((sum, { sizeBytes }) => sum + sizeBytes, 0);
  const bar = progressBar("Uploading", totalBytes);
  let sentBytes = 0;
  async function* counted(path: string): AsyncGenerator<Buffer> {
    for await (const chunk of createReadStream(resolve(root, path)) as AsyncIterable<Buffer>) {
      sentBytes = Math.min(sentBytes + chunk.length, totalBytes);
      bar.update(sentBytes, `${formatBytes(sentBytes)} of ${formatBytes(totalBytes)}`);
      yield chunk;
    }
  }
  try {
    await pLimit(8).map(files, ({ hash, path }) =>
      patiently(60, () => client.call("uploadFile", { hash }, { bytes: counted(path) })),
    );
  } finally {
    bar.stop();
  }
}
