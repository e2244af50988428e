import { onSubmit } from "@/lib/engine";
import { invalid, someOf } from "@/lib/model";
import type { UseCase } from "./use-case";

/** The caller must have uploaded each file, since knowing a hash must not give anyone another user's bytes. */
export const submitBatch: UseCase<"submitBatch"> = async ({ store, loop, caller }, { template, files, key }) => {
  const contents = files.filter((entry) => entry.kind === "file");
  const sizes = await store.uploadsAmong(
    caller.name,
    contents.map(({ hash }) => hash),
  );
  const absent = contents.filter(({ hash, sizeBytes }) => sizes.get(hash) !== sizeBytes).map(({ path }) => path);
  if (absent.length > 0) throw invalid(`These files have not been uploaded, or not with this size: ${someOf(absent)}.`);
  if (new Set(files.map(({ path }) => path)).size < files.length) throw invalid("Two of the files have the same path.");
  const { id, size } = await loop.run((pool, now) => onSubmit(pool, { owner: caller.name, template, files, key }, now));
  return { batch: id, jobs: size };
};
