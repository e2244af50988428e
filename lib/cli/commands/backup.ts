import { existsSync, rmSync } from "node:fs";
import { open, rename, rm, stat } from "node:fs/promises";
import { dirname } from "node:path";
import { pipeline } from "node:stream/promises";
import { Command } from "commander";
import { ApiError } from "@/lib/client";
import { countOf, formatBytes, messageOf, someOf } from "@/lib/model";
import { connect } from "../connection";
import { type PlaceOptions, placesOf, withPlaceOptions } from "../places";
import { localTime, print, tell } from "../terminal";

export const backup = new Command("backup")
  .description("save the whole pool to one file, while it runs")
  .argument("<file>", "the file to write; it holds users' files and password hashes, so only you may read it")
  .action(async (file: string) => {
    if (!existsSync(dirname(file))) throw new Error(`There is no folder ${dirname(file)}.`);
    if (existsSync(file) && !(await stat(file)).isFile()) throw new Error(`${file} is not a file.`);
    const { verifyBackup } = await import("@/lib/server/backup");
    // An earlier backup of this name stays until the new one is known to be whole.
    const draft = `${file}.${process.pid}.part`;
    for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"])
      process.once(signal, () => {
        rmSync(draft, { force: true });
        process.kill(process.pid, signal);
      });
    try {
      await download(draft);
      const lost = await verifyBackup(draft);
      await rename(draft, file);
      print(`Saved ${file} (${formatBytes((await stat(file)).size)}).`);
      reportLost(lost);
    } finally {
      await rm(draft, { force: true });
    }
  });

async function download(path: string): Promise<void> {
  const file = await open(path, "wx", 0o600);
  try {
    const { body } = await connect().open("takeBackup", {});
    await pipeline(body ?? [], file.createWriteStream({ flush: true }));
  } catch (error) {
    if (error instanceof ApiError) throw error;
    const isLocal = (error as NodeJS.ErrnoException).syscall !== undefined;
    const hint = isLocal ? "" : " If the portal stopped it, the portal's log says why.";
    throw new Error(`The backup was cut off (${messageOf(error)}).${hint}`, { cause: error });
  } finally {
    await file.close();
  }
}

export const restore = withPlaceOptions(new Command("restore"))
  .description("make a pool from a backup, in an empty data folder, or with DATABASE_URL in an empty database")
  .argument("<file>")
  .action(async (file: string, options: PlaceOptions) => {
    const { bucketSettingsIn, restorePool } = await import("@/lib/server/backup");
    const places = { ...placesOf(options), bucket: bucketSettingsIn(options, process.env) };
    const { takenAt, lost, unreadable } = await restorePool(file, places);
    print(`Restored the pool as it was at ${localTime(takenAt)}. Start it with gleaner serve and the same settings.`);
    reportUnreadable(unreadable);
    reportLost(lost);
  });

function reportUnreadable(secrets: string[]): void {
  if (secrets.length === 0) return;
  tell(
    "A backup does not hold the key to the pool's secrets. If you have the original's secret.key, name it with " +
      "--secret-key-file when you start the portal. Otherwise everything else works, and these must be entered again:",
  );
  for (const secret of secrets) tell(`  ${secret}.`);
}

function reportLost(hashes: string[]): void {
  if (hashes.length === 0) return;
  tell(
    `Everything else is there, but the pool had lost or damaged ${countOf(hashes.length, "file")}: ${someOf(hashes)}.`,
  );
  process.exitCode = 1;
}
