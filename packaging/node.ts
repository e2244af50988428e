// The Node that the installers carry. It is conda-forge's: for Windows that is the makers' own signed node.exe, and for
// Linux a build that runs on any current distribution, whereas Debian 12's own is too old for the agent.

import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { findProgram, PACKAGED_NODES } from "@/scripts/programs.mjs";
import { ROOT } from "@/scripts/run.mjs";
import { tool } from "./product";

interface CondaPackage {
  name: string;
  version: string;
  license: string;
  url: string;
  sha256: string;
  extracted_package_dir: string;
}

/** Gives a conda environment with the latest release. micromamba checks each download against the channel's SHA-256. */
export function fetchNode(system: keyof typeof PACKAGED_NODES, work: string): string {
  if (!findProgram("micromamba"))
    throw new Error("The build fetches Node with micromamba, which is not on the path. See docs/admin/installers.md.");
  const folder = join(work, "node");
  const channel = ["--override-channels", "-c", "conda-forge"];
  tool("micromamba", ["create", "-qy", "-p", folder, ...channel, ...PACKAGED_NODES[system]]);
  return folder;
}

function packagesIn(environment: string): CondaPackage[] {
  const records = join(environment, "conda-meta");
  if (!existsSync(records)) throw new Error(`${environment} is not a conda environment.`);
  return readdirSync(records)
    .filter((name) => name.endsWith(".json"))
    .map((name) => JSON.parse(readFileSync(join(records, name), "utf8")) as CondaPackage);
}

export const nodeVersionIn = (environment: string): string =>
  packagesIn(environment).find(({ name }) => name === "nodejs")?.version ?? "";

function licencesOf({ extracted_package_dir: folder }: CondaPackage): string[] {
  const licences = join(folder, "info", "licenses");
  return (existsSync(licences) ? readdirSync(licences, { withFileTypes: true }) : [])
    .filter((entry) => entry.isFile())
    .map(({ name }) => readFileSync(join(licences, name), "utf8"));
}

/** Says where each part came from, and under which licence. */
export function noticesFor(environment: string): string {
  const packages = packagesIn(environment);
  return [
    readFileSync(join(ROOT, "LICENSE"), "utf8"),
    "Node and its libraries come from these packages of conda-forge.\n",
    ...packages.map((each) => `${each.name} ${each.version} (${each.license})\n${each.url}\nSHA-256 ${each.sha256}\n`),
    ...packages.flatMap((each) => licencesOf(each).map((text) => `The licence of ${each.name}:\n\n${text}`)),
  ].join("\n");
}
