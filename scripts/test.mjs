// Runs the unit and integration tests, and then the browser tests.

import { canInstall, findProgram, installMissing, PROGRAMS } from "./programs.mjs";
import { runTool } from "./run.mjs";

if (process.env.CI === "true" && canInstall()) installMissing(PROGRAMS);

if (!process.env.GLEANER_TEST_CHROMIUM && !findProgram("chromium")) {
  if (canInstall()) installMissing(["chromium"]);
  else runTool("@playwright/test", "cli.js", ["install", "chromium"]);
}

runTool("vitest", "vitest.mjs", ["run"]);
runTool("@playwright/test", "cli.js", ["test"]);
