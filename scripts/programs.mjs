// The outside programs that tests use: where they are, and how a Debian machine gets them.

import { existsSync, readdirSync } from "node:fs";
import { delimiter, join } from "node:path";
import { run } from "./run.mjs";

/** Each program's Debian package. */
export const PROGRAMS = { chromium: "chromium", bwrap: "bubblewrap", initdb: "postgresql", strace: "strace" };

/** Debian keeps PostgreSQL's server programs off the path. */
const POSTGRESQL = "/usr/lib/postgresql";

/**
 * @param {string} name
 * @returns {string | undefined}
 */
export function findProgram(name) {
  const servers = existsSync(POSTGRESQL) ? readdirSync(POSTGRESQL).map((each) => join(POSTGRESQL, each, "bin")) : [];
  const folders = [...(process.env.PATH ?? "").split(delimiter), ...servers];
  return folders.map((folder) => join(folder, name)).find((path) => existsSync(path));
}

/** @returns {boolean} */
export const canInstall = () => process.getuid?.() === 0 && findProgram("apt-get") !== undefined;

/**
 * @param {string[]} names
 * @returns {void}
 */
export function installMissing(names) {
  const packages = Object.entries(PROGRAMS).flatMap(([name, debian]) =>
    names.includes(name) && !findProgram(name) ? [debian] : [],
  );
  if (packages.length === 0) return;
  const quiet = { DEBIAN_FRONTEND: "noninteractive" };
  run("apt-get", ["update", "-qq"], quiet);
  run("apt-get", ["install", "-qq", "--no-install-recommends", "-o", "Dpkg::Use-Pty=0", ...packages], quiet);
}
