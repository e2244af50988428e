import { type Stats, statSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { pace } from "../../pacing";
import type { Prepared } from "../../prepare/step";
import { STAMP_MS } from "../../stamp";

/** What was in the job's folder before it ran, so that this can be told from what the job has made. */
export interface Baseline {
  /** The size of each input. A folder has none. */
  inputs: Map<string, number | undefined>;
  /** By path. Merely to open a lent file for writing, as SQLite does, can give it a new time. */
  lentHashes: Map<string, string>;
  /** Names at the top of the folder that are passed over. */
  neverOutputs: string[];
  /** By path, since one input may be moved over another of the same size. */
  inodes: Map<string, number>;
  /** The inputs were given this time, which lies in the past so that even an instant change shows. */
  modifiedMs: number;
  /** By the file system's clock. Nothing that the job writes is older. */
  beganMs: number;
}

/** The coarsest times that a file system keeps. */
const TIME_STEP_MS = 2_000;

export async function recordBaseline(
  work: string,
  inputs: string[],
  {
    lentInputs = [],
    neverOutputs = [],
    resumes,
  }: Partial<Pick<Prepared, "lentInputs" | "neverOutputs" | "resumes">> = {},
): Promise<Baseline> {
  const modified = new Date(resumes?.inputsModifiedMs ?? (Math.floor(Date.now() / TIME_STEP_MS) - 2) * TIME_STEP_MS);
  const baseline: Baseline = {
    inputs: new Map(),
    lentHashes: new Map(lentInputs.map(({ path, hash }) => [path, hash])),
    neverOutputs,
    inodes: new Map(),
    modifiedMs: modified.getTime(),
    beganMs: statSync(work).mtimeMs,
  };
  const undated = new Set(lentInputs.filter(({ keepsTime }) => keepsTime).map(({ path }) => path));
  for (const path of [...inputs, ...baseline.lentHashes.keys()]) {
    await pace();
    const file = join(work, path);
    const stats = statSync(file);
    if (stats.isFile() && !undated.has(path)) utimesSync(file, modified, modified);
    baseline.inodes.set(path, stats.ino);
    baseline.inputs.set(path, stats.isFile() ? stats.size : undefined);
  }
  return baseline;
}

/** The files of data sets have the cache's time, and so do some lent inputs. */
export const isTimeOfInputs = ({ modifiedMs }: Baseline, mtimeMs: number): boolean =>
  mtimeMs === modifiedMs || mtimeMs === STAMP_MS;

export const isAsGiven = (baseline: Baseline, path: string, { size, ino, mtimeMs }: Stats): boolean =>
  baseline.inputs.get(path) === size &&
  baseline.inodes.get(path) === ino &&
  (mtimeMs === baseline.modifiedMs || (mtimeMs === STAMP_MS && baseline.lentHashes.has(path)));

export const inputBytesOf = ({ inputs }: Baseline): number =>
  [...inputs.values()].reduce((sum: number, size) => sum + (size ?? 0), 0);
