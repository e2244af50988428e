import type { UseCase } from "./use-case";

export const findMissingFiles: UseCase<"findMissingFiles"> = async ({ store, caller }, { hashes }) => {
  const uploaded = await store.uploadsAmong(caller.name, hashes);
  return { missing: hashes.filter((hash) => !uploaded.has(hash)) };
};

export const uploadFile: UseCase<"uploadFile"> = async ({ store, blobs, caller }, { bytes, hash }) => {
  const blob = await blobs.put(bytes, { hash });
  await store.recordUpload(caller.name, blob.hash, blob.sizeBytes);
  return blob;
};
