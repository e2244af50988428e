// The arguments for bubblewrap that say what a job can see of the machine.

import { existsSync, lstatSync, readlinkSync, realpathSync, statSync } from "node:fs";
import { dirname } from "node:path";
import { Fatal } from "../../errors";
import type { PlatformOptions } from "../platform";
import { folderView } from "./mounts";

export const SYSTEM_FOLDERS = [
  "/usr",
  "/bin",
  "/sbin",
  "/lib",
  "/lib32",
  "/lib64",
  "/etc",
  "/opt",
  "/sys",
  "/run/systemd/resolve",
];
const RESOLVERS = "/etc/resolv.conf";

/**
 * bubblewrap reads the whole table of mounts again after each one that it makes. So /dev, which takes it many, comes
 * first, and /sys, which brings many with it, comes after the job's own. That saves a twentieth of a short job's time.
 */
export interface MachineView {
  first: string[];
  last: string[];
  /** The paths at which it shows something of the machine. */
  places: string[];
}

/** It leaves a place for each of `mountTargets`. */
export function viewOf({ shared, hidden }: PlatformOptions, mountTargets: string[]): MachineView {
  const absent = shared.find((folder) => !existsSync(folder));
  if (absent) throw new Fatal(`--share: there is no folder ${absent}.`);
  const system = SYSTEM_FOLDERS.filter((folder) => existsSync(folder));
  const links = system.filter(
    (folder) => lstatSync(folder).isSymbolicLink() && realpathSync(folder).startsWith("/usr/"),
  );
  const visible = [...system.filter((folder) => !links.includes(folder)), ...shared];
  /** Where a real path shows inside the sandbox. */
  const placesOf = (path: string): string[] =>
    visible.flatMap((folder) =>
      `${path}/`.startsWith(`${realpathSync(folder)}/`) ? folder + path.slice(realpathSync(folder).length) : [],
    );
  // NetworkManager and resolvconf make that file a link into /run.
  const resolvers = existsSync(RESOLVERS) ? [realpathSync(RESOLVERS)] : [];
  const files = [process.execPath, ...resolvers].filter((file) => placesOf(file).length === 0);
  const hiddenPlaces = hidden.filter((path) => existsSync(path)).flatMap((path) => placesOf(realpathSync(path)));
  const showing = (isChosen: (path: string) => boolean): string[] => [
    // The parents that bubblewrap makes by itself are closed to the job's uid.
    ...[...visible, ...files]
      .filter(isChosen)
      .flatMap((path) => ["--dir", dirname(path), ...folderView(path, mountTargets)]),
    ...hiddenPlaces.filter(isChosen).flatMap(hiding),
  ];
  const isInSys = (path: string): boolean => `${path}/`.startsWith("/sys/");
  return {
    first: [
      ...["--dev", "/dev", "--proc", "/proc"],
      ...links.flatMap((link) => ["--symlink", readlinkSync(link), link]),
      ...showing((path) => !isInSys(path)),
    ],
    last: showing(isInSys),
    places: [...visible, ...files],
  };
}

const hiding = (place: string): string[] =>
  statSync(place).isDirectory() ? ["--tmpfs", place, "--remount-ro", place] : ["--ro-bind", "/dev/null", place];
