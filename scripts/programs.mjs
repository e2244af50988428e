// The outside programs that tests use: where they are, and how a Debian machine gets them.

import { existsSync, readdirSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, join } from "node:path";
import { run } from "./run.mjs";

/** Each program's Debian package. */
const FROM_DEBIAN = { chromium: "chromium", bwrap: "bubblewrap", initdb: "postgresql", strace: "strace" };
/** Those that Debian lacks, and their packages on conda-forge. */
const FROM_CONDA = { condor_submit: "htcondor" };
const CONDA_FOLDER = join(homedir(), ".cache", "gleaner-test-programs");

export const PROGRAMS = Object.keys({ ...FROM_DEBIAN, ...FROM_CONDA });

/** Debian keeps PostgreSQL's server programs off the path. */
const POSTGRESQL = "/usr/lib/postgresql";

/**
 * @param {string} name
 * @returns {string | undefined}
 */
export function findProgram(name) {
  const servers = existsSync(POSTGRESQL) ? readdirSync(POSTGRESQL).map((each) => join(POSTGRESQL, each, "bin")) : [];
  // A condor_submit on the path might be a shim.
  const fromConda = Object.entries(FROM_CONDA).find(([program]) => program === name)?.[1];
  const folders = fromConda
    ? [join(CONDA_FOLDER, fromConda, "bin")]
    : [...(process.env.PATH ?? "").split(delimiter), ...servers];
  return folders.map((folder) => join(folder, name)).find((path) => existsSync(path));
}

/** @returns {boolean} */
export const canInstall = () => process.getuid?.() === 0 && findProgram("apt-get") !== undefined;

/**
 * @param {string[]} names
 * @returns {void}
 */
export function installMissing(names) {
  /** @type {(packages: Record<string, string>) => string[]} */
  const missing = (packages) =>
    Object.entries(packages).flatMap(([name, each]) => (names.includes(name) && !findProgram(name) ? [each] : []));
  const [debian, conda] = [missing(FROM_DEBIAN), missing(FROM_CONDA)];
  if (debian.length > 0) {
    const quiet = { DEBIAN_FRONTEND: "noninteractive" };
    run("apt-get", ["update", "-qq"], quiet);
    run("apt-get", ["install", "-qq", "--no-install-recommends", "-o", "Dpkg::Use-Pty=0", ...debian], quiet);
  }
  for (const name of conda)
    run("micromamba", ["create", "-qy", "-p", join(CONDA_FOLDER, name), "-c", "conda-forge", name]);
}
