// Runs the unit and integration tests, and then the browser tests.

import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { canInstall, findProgram, installMissing, PROGRAMS } from "./programs.mjs";
import { runTool } from "./run.mjs";

if (process.env.CI === "true" && canInstall()) installMissing(PROGRAMS);

if (!process.env.GLEANER_TEST_CHROMIUM && !findProgram("chromium")) {
  if (canInstall()) installMissing(["chromium"]);
  else runTool("@playwright/test", "cli.js", ["install", "chromium"]);
}

const blank = (process.env.GLEANER_TEST_BLANK = mkdtempSync(join(tmpdir(), "gleaner-test-")));
process.on("exit", () => rmSync(blank, { recursive: true, force: true }));

runTool("vitest", "vitest.mjs", ["run"]);
runTool("@playwright/test", "cli.js", ["test"]);
