import { countOf, formatBytes, type ShareTerms } from "@/lib/model";

/** A user with no limit on storage of their own has the pool's. */
export function quotaText(share: Partial<ShareTerms> | undefined, poolStorageMiB: number | null): string {
  const { maxCores = null, maxOpenJobs = null, maxStorageMiB = null } = share ?? {};
  const storageMiB = maxStorageMiB ?? poolStorageMiB;
  return [
    maxCores !== null && countOf(maxCores, "core"),
    maxOpenJobs !== null && countOf(maxOpenJobs, "job"),
    storageMiB !== null && `${formatBytes(storageMiB * 1024 ** 2)}${maxStorageMiB === null ? " (the pool's)" : ""}`,
  ]
    .filter(Boolean)
    .join(", ");
}
