// Where a pool keeps its rows and its files, for the commands that open them themselves.

import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { type Command, Option } from "commander";
import { USUAL_DATA_FOLDER } from "./connection";

export interface PlaceOptions {
  data: string;
  s3Url?: string;
  s3Region: string;
  secretKeyFile?: string;
}

export const withPlaceOptions = (command: Command): Command =>
  command
    .addOption(
      new Option("--data <folder>", "where files and the embedded database are kept")
        .env("GLEANER_DATA")
        .default(USUAL_DATA_FOLDER),
    )
    .addOption(
      new Option(
        "--s3-url <url>",
        "keep files in https://HOST/BUCKET[/PREFIX], with GLEANER_S3_ACCESS_KEY_ID and GLEANER_S3_SECRET_ACCESS_KEY",
      ).env("GLEANER_S3_URL"),
    )
    .addOption(new Option("--s3-region <name>", "the bucket's region").env("GLEANER_S3_REGION").default("us-east-1"))
    .addOption(
      new Option(
        "--secret-key-file <file>",
        "the key to the pool's secrets (default: secret.key in the bucket, or else in the data folder)",
      ).env("GLEANER_SECRET_KEY_FILE"),
    );

export const placesOf = ({
  data,
  secretKeyFile,
}: PlaceOptions): {
  dataFolder: string;
  packageFolder: string;
  databaseUrl: string | undefined;
  secretKeyFile: string | undefined;
} => ({
  dataFolder: resolve(data),
  // This file is bundled into dist.
  packageFolder: join(fileURLToPath(import.meta.url), "..", ".."),
  databaseUrl: process.env.DATABASE_URL || undefined,
  secretKeyFile: secretKeyFile || undefined,
});
