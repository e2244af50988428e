import { existsSync, readFileSync } from "node:fs";
import { rename, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { BucketSettings } from "@/lib/blobs";
import type { Location } from "@/lib/store";

/** Where a pool keeps its rows and its files. */
export interface Places {
  dataFolder: string;
  packageFolder: string;
  databaseUrl: string | undefined;
  bucket: BucketSettings | undefined;
  /** Holds the key to the pool's secrets, if the admin keeps that in a place of their own. */
  secretKeyFile?: string;
  /** Where the portal saves the backups that it takes by itself, if not in the data folder. */
  backupFolder?: string;
}

/** Raised when an earlier version would misread the folder: by a new layout, or a new major version of PostgreSQL. */
const FORMAT = 1;

export const locationOf = ({ databaseUrl, dataFolder }: Places): Location =>
  databaseUrl ? { url: databaseUrl } : { folder: join(dataFolder, "database") };
export const migrationsOf = ({ packageFolder }: Places): string => join(packageFolder, "prisma", "migrations");
export const filesFolderOf = ({ dataFolder }: Places): string => join(dataFolder, "files");
export const backupFolderOf = ({ dataFolder, backupFolder }: Places): string =>
  backupFolder ?? join(dataFolder, "backups");

export function checkFormat(dataFolder: string): void {
  const file = join(dataFolder, "format");
  if (existsSync(file) && Number(readFileSync(file, "utf8")) !== FORMAT)
    throw new Error(`${dataFolder} was written by a newer Gleaner. Upgrade this one.`);
}

export async function noteFormat(dataFolder: string): Promise<void> {
  const file = join(dataFolder, "format");
  if (existsSync(file)) return;
  await writeFile(`${file}.new`, `${FORMAT}\n`, { flush: true });
  await rename(`${file}.new`, file);
}
