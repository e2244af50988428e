// The arguments for bubblewrap that give a job its own folders, in a new sandbox.

import { existsSync } from "node:fs";
import { dirname } from "node:path";
import type { Workspace } from "../../attempt/workspace";
import type { Mount, Setup } from "../setup";
import { bindMounts, IMAGE_ROOT, imageView, orderMounts } from "./mounts";
import { TEMP, WORK } from "./places";

/** An image cannot know these, so a job in one sees the machine's. */
export const KEPT_IN_IMAGE = ["/sys", "/etc/hosts", "/etc/resolv.conf"];

/** The folders of a sandbox that hold what the job was given or has made, as against the machine's own files. */
export function jobsOwnFolders({ root, jobFolder = WORK, mounts }: Setup): string[] {
  if (root !== undefined) return [IMAGE_ROOT];
  return [jobFolder, TEMP, "/dev", ...orderMounts(mounts, jobFolder).map(({ target }) => target)];
}

/** The job's devices, folder and mounts. `prefix` is where its root lies in the sandbox. */
export function ownFolders(
  { workOnDisk: work, temp }: Workspace,
  { jobFolder = WORK }: Setup,
  devices: string[],
  mounts: Mount[],
  prefix: string,
): string[] {
  return [
    ...devices.flatMap((file) => ["--dev-bind", file, prefix + file]),
    ...["--dir", dirname(prefix + jobFolder), "--bind", work, prefix + jobFolder],
    ...["--bind", temp, `${prefix}/dev/shm`],
    ...bindMounts(mounts, prefix),
    ...["--remount-ro", `${prefix}/dev`],
  ];
}

export function imageFolders(workspace: Workspace, setup: Setup, devices: string[], root: string): string[] {
  const kept = KEPT_IN_IMAGE.filter((path) => existsSync(path)).map((path) => ({ source: path, target: path }));
  const mounts = orderMounts([...kept, ...setup.mounts], setup.jobFolder ?? WORK);
  return [
    ...imageView(root, [{ source: workspace.workOnDisk, target: setup.jobFolder ?? WORK }, ...mounts]),
    ...["--bind", workspace.temp, IMAGE_ROOT + TEMP],
    ...["--proc", `${IMAGE_ROOT}/proc`, "--dev", `${IMAGE_ROOT}/dev`],
    ...ownFolders(workspace, setup, devices, mounts, IMAGE_ROOT),
  ];
}
