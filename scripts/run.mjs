// The scripts that a fresh clone runs first can import only what Node has.

import { spawnSync } from "node:child_process";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

export const ROOT = join(dirname(fileURLToPath(import.meta.url)), "..");

/**
 * Ends this script if the command fails.
 * @param {string} command
 * @param {string[]} args
 * @param {Record<string, string>} [env]
 * @returns {void}
 */
export function run(command, args, env = {}) {
  const { status, error } = spawnSync(command, args, { cwd: ROOT, stdio: "inherit", env: { ...process.env, ...env } });
  if (status === 0) return;
  console.error(`${[command, ...args].join(" ")} failed${error ? `: ${error.message}` : "."}`);
  process.exit(status ?? 1);
}

/**
 * A package's program by its path, which needs no shell on Windows.
 * @param {string} name The package.
 * @param {string} file The program, inside the package.
 * @returns {string}
 */
export const toolIn = (name, file) =>
  join(dirname(createRequire(import.meta.url).resolve(`${name}/package.json`)), file);

/**
 * @param {string} name
 * @param {string} file
 * @param {string[]} args
 * @param {Record<string, string>} [env]
 * @returns {void}
 */
export function runTool(name, file, args, env) {
  run(process.execPath, [toolIn(name, file), ...args], env);
}
