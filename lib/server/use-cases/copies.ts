import { Readable } from "node:stream";
import { makeZip } from "client-zip";
import { submitFileOf } from "@/lib/formats";
import { baseName, type FileEntry, isConfined, type Origin, pathInFolder } from "@/lib/model";
import { streamOf } from "./downloads";
import { type Call, reachableBatch, type UseCase } from "./use-case";

interface Copy {
  file: string;
  files: FileEntry[];
  environment: Record<string, string>;
  origin: Origin | null;
}

/** A batch's description is written afresh from its template. A workflow's is among its files. */
async function copyOf(call: Call, id: number): Promise<Copy> {
  const { kind, folder } = await reachableBatch(call, id);
  const files = await call.store.filesOf(id);
  if (kind === "workflow") {
    const { file, environment, origin = null } = await call.store.definitionOf(id);
    const inFolder = new Map(files.map((entry) => [pathInFolder(folder, entry.path), entry]));
    return {
      file: pathInFolder(folder, file),
      files: Array.from(inFolder, ([path, entry]) => ({ ...entry, path })),
      environment,
      origin,
    };
  }
  const { template } = await call.plans.of(id);
  let file = `batch-${id}.sub`;
  while (files.some(({ path }) => path === file)) file = `_${file}`;
  const blob = await call.blobs.put(Readable.from([Buffer.from(submitFileOf(template))]));
  const description: FileEntry = { kind: "file", path: file, executable: false, ...blob };
  return {
    file,
    files: [description, ...files],
    environment: template.environment ?? {},
    origin: template.origin ?? null,
  };
}

export const copyBatch: UseCase<"copyBatch"> = async (call, { batch }) => {
  const copy = await copyOf(call, batch);
  await call.store.recordUploads(
    call.caller.name,
    copy.files.filter((entry) => entry.kind === "file"),
  );
  return copy;
};

export const exportBatch: UseCase<"exportBatch"> = async (call, { batch, inputs }) => {
  const { file, files } = await copyOf(call, batch);
  const description = files.find(({ path }) => path === file);
  if (!inputs && description?.kind === "file")
    return {
      name: baseName(file),
      sizeBytes: description.sizeBytes,
      body: streamOf(call.blobs.read(description.hash)),
    };
  // A description may name files above its folder, which an archive must not write to.
  const nameOf = (path: string): string =>
    `batch-${batch}/${isConfined(path) ? path : `elsewhere/${path.replace(/\.\.|[:\\]/g, "_").replace(/^\//, "")}`}`;
  function* entries(): Generator<{ name: string } | { name: string; input: ReadableStream<Uint8Array>; mode: number }> {
    for (const entry of files.filter(({ path }) => path !== ".")) {
      const name = nameOf(entry.path);
      yield entry.kind === "folder"
        ? { name }
        : { name, input: streamOf(call.blobs.read(entry.hash)), mode: entry.executable ? 0o755 : 0o644 };
    }
  }
  return { name: `batch-${batch}-inputs.zip`, body: makeZip(entries()) };
};
