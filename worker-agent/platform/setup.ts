// What the steps that prepare an attempt ask of the platform.

import type { Resources } from "@/lib/model";
import type { NetworkSetup } from "./network";
import type { UserAccount } from "./user-accounts";

export interface ResourceLimits extends Resources {
  /**
   * The most that `memoryMiB` may be raised to while the job runs. If it is larger, the system leaves the job some
   * room above its request, so that the agent can ask for more before the job is killed.
   */
  memoryCeilingMiB: number;
  /** If the room sets this, all jobs together are kept to so many cores, however many threads they start. */
  mostCores: number | null;
}

export interface Mount {
  /** A file or a folder on the machine. */
  source: string;
  /** Where the job sees it: an absolute path, or a single name, which then lies in the job's folder. */
  target: string;
  /** A mount is read-only unless this is set. */
  isWritable?: boolean;
}

/**
 * What a platform's layers may hold. With `hard links`, any files in any folders. With a `layer for each file`, the job
 * sees a file's owner and its number of links as they are, and could not rename a folder. So each is alone at the top of
 * its layer, and has no other name, since gzip will not touch a file that has two.
 */
export type Layering = "hard links" | "layer for each file";

export interface Setup {
  /** The user who submitted the job. What a platform keeps between jobs must never serve two users at once. */
  user: string;
  /** A name for the job's user and batch, if its program is started just once and from its beginning. Such jobs may take turns in a sandbox. */
  batch?: string;
  /** They can change while the job runs, so a platform reads them again each time that it starts the program. */
  limits: ResourceLimits;
  /** Folders whose files the job finds in its own, and may change without changing them here. It needs `layering`. */
  layers?: string[];
  /** Of two with the same target, the later one is seen. */
  mounts: Mount[];
  /** A folder that the job sees, read-only, in place of the machine's own system. */
  root?: string;
  /** Where the job sees its folder, in a sandbox. */
  jobFolder?: string;
  /** In place of a uid of its own. Only a platform with `userAccounts` is given one. */
  account?: UserAccount;
  /** The job's own GPUs, by the names that CUDA_VISIBLE_DEVICES takes. */
  gpus: string[];
  network: NetworkSetup;
}

/** For a platform without a sandbox. A job must never run without something that it was meant to see. */
export function refuseMountsAndRoot({ mounts, root }: Setup, cause: string): void {
  if (root !== undefined) throw new Error(`This machine cannot run a job in an image, since ${cause}`);
  if (mounts[0]) throw new Error(`This machine cannot mount ${mounts[0].target} for a job, since ${cause}`);
}

/** Where the system stops a job that grows too quickly for the agent's polling to keep it to its request. */
export const memoryBackstopMiB = (requestMiB: number): number => 2 * requestMiB + 512;
