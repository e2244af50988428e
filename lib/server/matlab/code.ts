import { text } from "node:stream/consumers";
import pLimit from "p-limit";
import type { ClassAd } from "@/lib/classad";
import { memberMachines, paperOffers, type Pool } from "@/lib/engine";
import { type CheckedRun, checkRun, isMatlabCode, MATLAB_LICENCES, offersAmong } from "@/lib/formats";
import { type FileEntry, formatBytes, formatCount, type MatlabOffer, type MatlabRun, Refusal } from "@/lib/model";
import type { Services } from "../services";
export type Parts = Pick<Services, "store" | "blobs" | "loop" | "log" | "packageFolder" | "plans">;

const MOST_CODE = { files: 5_000, bytes: 16 * 1024 ** 2 };

export const filePaths = (files: FileEntry[]): string[] =>
  files.filter(({ kind }) => kind === "file").map(({ path }) => path);

export async function readRun(
  { blobs }: Parts,
  { settings, files }: Pick<MatlabRun, "settings" | "files">,
): Promise<CheckedRun> {
  const code = files.filter((entry) => entry.kind === "file").filter(({ path }) => isMatlabCode(path));
  if (code.length > MOST_CODE.files || code.reduce((sum, { sizeBytes }) => sum + sizeBytes, 0) > MOST_CODE.bytes)
    throw new Refusal(
      "too-large",
      `A run may have at most ${formatCount(MOST_CODE.files)} .m files, and ${formatBytes(MOST_CODE.bytes)} of them.`,
    );
  const sources = await pLimit(8).map(code, async ({ path, hash }) => [path, await text(blobs.read(hash))] as const);
  return checkRun(settings, new Map(sources), filePaths(files));
}

/** The ads of the machines that would take this user's jobs, with one node for each site. */
export function hostsFor(pool: Pool, owner: string): ClassAd[] {
  const onCampus = [...memberMachines(pool)].flatMap(([offer, { record }]) =>
    record.admin === "enabled" ? offer : [],
  );
  return [...onCampus, ...paperOffers(pool, owner, false, Date.now())]
    .filter(({ onlyOwner = owner, keptFor }) => onlyOwner === owner && (keptFor?.includes(owner) ?? true))
    .map(({ ad }) => ad);
}

export function matlabOffers(pool: Pool, owner: string): MatlabOffer[] {
  const hosts = hostsFor(pool, owner).map((ad) => {
    const read = (name: string): unknown => ad.evaluate(name, undefined, { nowSeconds: 0 });
    const textOf = (name: string): string => [read(name)].filter((value) => typeof value === "string").join();
    const compiles = read("HasMatlabCompiler") === true ? textOf("MatlabRelease") : undefined;
    return {
      system: textOf("OpSys").toUpperCase().replace(/\W/g, ""),
      hasMatlab: read("HasMatlab") === true,
      hasOctave: read("HasOctave") === true,
      compiles,
      runtimes: textOf("MatlabRuntimes").split(","),
    };
  });
  return offersAmong(hosts, pool.rules.limits.find(({ name }) => name === MATLAB_LICENCES.matlab)?.count ?? null);
}
