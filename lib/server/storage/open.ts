import { mkdir } from "node:fs/promises";
import { join } from "node:path";
import { Blobs, readLabel, type Shelf, writeLabel } from "@/lib/blobs";
import { type FilesFound, openStore, type Store } from "@/lib/store";
import { checkFormat, locationOf, migrationsOf, noteFormat, type Places } from "./data-folder";

export interface Opened {
  store: Store;
  blobs: Blobs;
  close: () => Promise<void>;
}

/** Refuses what a newer version has written. It changes nothing. */
export async function findFiles({ dataFolder }: Places, shelf: Shelf): Promise<FilesFound> {
  checkFormat(dataFolder);
  return { place: shelf.place, label: await readLabel(shelf) };
}

/** Takes over the pool's database and its files. */
export async function openStorage(places: Places, shelf: Shelf, onFailure: (error: Error) => void): Promise<Opened> {
  const files = await findFiles(places, shelf);
  await mkdir(places.dataFolder, { recursive: true, mode: 0o700 });
  // The store comes first: its lock is what makes the rest of the folder this portal's to touch.
  const { store, close } = await openStore({
    location: locationOf(places),
    migrations: migrationsOf(places),
    files,
    workerFile: join(places.packageFolder, "dist", "store-worker.js"),
    onFailure,
  });
  await noteFormat(places.dataFolder);
  if (!files.label || files.label.isRestoring) await writeLabel(shelf, { pool: await store.poolId() });
  return { store, blobs: await Blobs.open(shelf, await store.unfinishedDeletions()), close };
}
