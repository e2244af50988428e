import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect } from "@playwright/test";
import { addSimulatedRoom, simulatedBatch } from "@/scripts/demo/simulated-pc";
import { enter, expectAccessible, test } from "./testing/browser";
import { ROOT } from "./testing/folders";

test.use({ poolOptions: {} });

const VALUES = {
  "[batch]": "1",
  "[run]": "1",
  "[job]": "1.0",
  "[application]": "python",
  "[machine]": "lib-01",
  "[room]": "Library",
  "[site]": "hpc",
  "[pilot]": "1",
};

/** Read from the folders, so that a new page is checked without being listed. */
const PAGES = readdirSync(join(ROOT, "app"), { recursive: true })
  .filter((path) => path.endsWith("page.tsx"))
  .map((path) => path.replace(/^\(\w+\)|\/page\.tsx$/g, "").replace(/\[\w+\]/g, (name) => VALUES[name]) || "/");

test("axe finds no serious fault on any page, light and wide or dark and narrow, and none is too wide", async ({
  page,
  pool,
}) => {
  test.slow();
  await addSimulatedRoom(pool.api, { room: "Library", preset: "classroom" }, { prefix: "lib", count: 6, cpus: 2 });
  await pool.api.call("submitBatch", {
    template: simulatedBatch("Scan", 12, {
      "MY.SimulatedSeconds": 0.01,
      "MY.SimulatedFailures": 0.3,
      hold: "$(Process) > 9",
    }),
  });
  await pool.ok(["matlab", "f.m", "--jobs", "2", "--runtime", "octave"], { cwd: pool.project({ "f.m": "x = 1;" }) });
  const loginSetup = [`export HOME='${pool.folder}'`, "squeue() { :; }", "sbatch() { echo 'Invalid account'; false; }"];
  const site = { kind: "slurm", coresPerNode: 4, portalUrl: pool.url, waitMinutes: 0, loginSetup };
  await pool.api.call("setSite", { site: "hpc", ...site });
  await pool.submit({ "job.sub": "executable = /bin/true\ntransfer_executable = false\nrun_at = hpc\nqueue" });
  await expect.poll(async () => (await pool.api.call("listSites", {})).sites[0].week.failed).toBe(1);
  await enter(page, "/");
  expect(PAGES).toContain("/rooms/Library");
  for (const path of [...PAGES, "/no-such-page"]) {
    await page.emulateMedia({ colorScheme: "light" });
    await page.setViewportSize({ width: 1_280, height: 800 });
    await page.goto(path);
    await expect(page.locator("h1")).toBeVisible();
    await expect(page.locator("[aria-label=Loading]")).toHaveCount(0);
    await expectAccessible(page);
    await page.emulateMedia({ colorScheme: "dark" });
    await page.setViewportSize({ width: 380, height: 800 });
    await expect.poll(() => page.locator("html").evaluate((html) => html.scrollWidth), path).toBeLessThanOrEqual(380);
    await expectAccessible(page, ["color-contrast", "scrollable-region-focusable", "link-in-text-block"]);
  }
});
