// Brings a checkout up to date: with --install its packages, and then its build.

import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { ROOT, run } from "./run.mjs";
import { unlessFresh } from "./stamp.mjs";

const BUILD_STAMP = ".next/gleaner-stamp";
const SOURCES = [
  "app",
  "components",
  "lib",
  "prisma",
  "public",
  "worker-agent",
  "package.json",
  "next.config.mjs",
  "scripts/build.mjs",
  "scripts/clients.mjs",
  "scripts/koffi.mjs",
  "scripts/users-command.mjs",
];

if (process.argv.includes("--install")) {
  unlessFresh("node_modules/.gleaner-stamp", ["package-lock.json"], () => {
    // No package needs its install script, and Prisma's would try to download an engine.
    const args = ["ci", "--ignore-scripts", "--include=dev", "--no-audit", "--no-fund", "--loglevel=error"];
    const npm = process.env.npm_execpath;
    if (npm?.endsWith(".js")) run(process.execPath, [npm, ...args]);
    else run("npm", args);
  });
}

// `npm run dev` builds the bins by itself, and from source that may differ from what the stamp describes.
const isForDev = process.argv.includes("--for-dev");
if (isForDev || !existsSync(join(ROOT, "dist"))) rmSync(join(ROOT, BUILD_STAMP), { force: true });
if (!isForDev) unlessFresh(BUILD_STAMP, SOURCES, () => run(process.execPath, ["scripts/build.mjs"]));
