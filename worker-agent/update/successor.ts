// An installed bundle stays as it is, and on each start hands over to the latest update that has proved itself. Bundles
// of every release must agree on the names here. This file runs before the rest is loaded, so it imports only Node's.

import { createHash } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";

export const OWN_FILE = __filename;
export const OWN_BUNDLE = createHash("sha256").update(readFileSync(OWN_FILE)).digest("hex");

const isSuccessor = process.env.GLEANER_INSTALLED_BUNDLE !== undefined;
const installed = (process.env.GLEANER_INSTALLED_BUNDLE ??= OWN_BUNDLE);

/** It is named for the installed bundle, so that installing another leaves it behind. */
export const successorIn = (folder: string): string => join(folder, "bundles", `after-${installed}.cjs`);

/** The bundle that should run this command in place of this one. */
export function findSuccessor(): string | undefined {
  const { values, positionals } = parseArgs({ options: { dir: { type: "string" } }, strict: false });
  const folder = values.dir ?? process.env.GLEANER_DIR;
  if ("no-updates" in values || process.env.GLEANER_NO_UPDATES !== undefined) return undefined;
  if (isSuccessor || positionals[0] !== "run" || typeof folder !== "string") return undefined;
  return [successorIn(resolve(folder))].find(existsSync);
}
