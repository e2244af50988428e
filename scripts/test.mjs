// Runs the unit and integration tests, and beside them the browser tests, since each kind waits a good deal.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { text } from "node:stream/consumers";
import { canInstall, findProgram, installMissing, PROGRAMS } from "./programs.mjs";
import { ROOT, runTool, toolIn } from "./run.mjs";

if (process.env.CI === "true" && canInstall()) installMissing(PROGRAMS);

if (!process.env.GLEANER_TEST_CHROMIUM && !findProgram("chromium")) {
  if (canInstall()) installMissing(["chromium"]);
  else runTool("@playwright/test", "cli.js", ["install", "chromium"]);
}

const vitest = spawn(process.execPath, [toolIn("vitest", "vitest.mjs"), "run"], { cwd: ROOT, stdio: "inherit" });
const playwright = spawn(process.execPath, [toolIn("@playwright/test", "cli.js"), "test"], {
  cwd: ROOT,
  stdio: ["ignore", "pipe", "inherit"],
});
const [report] = await Promise.all([text(playwright.stdout), once(playwright, "exit"), once(vitest, "exit")]);
console.log(report);
if (vitest.exitCode !== 0) console.error("Some of Vitest's tests failed, as it says above.");
process.exitCode = vitest.exitCode === 0 && playwright.exitCode === 0 ? 0 : 1;
