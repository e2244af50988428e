// `npm run screenshots`: makes the pictures of the README and the manual, from the demo's simulated campus.

import { randomBytes } from "node:crypto";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Page } from "@playwright/test";
import { openAsAdmin } from "./bench/browser";
import { startCampus } from "./demo/campus";
import { ROOT } from "./run.mjs";
import { ThrowawayPool } from "./throwaway-pool";

/** By then some jobs have ended and some PCs have gone to sleep. */
const SETTLING_SECONDS = 100;

async function shoot(page: Page, path: string, shown: string, name: string): Promise<void> {
  await page.goto(path);
  await page.locator(shown).first().waitFor();
  await page.waitForFunction(() => !document.querySelector("[aria-label=Loading]"));
  await page.screenshot({ path: join(ROOT, "docs", name), animations: "disabled" });
  console.log(`Wrote docs/${name}`);
}

const pool = new ThrowawayPool();
try {
  await pool.serve();
  const { browser, page } = await openAsAdmin(pool, "/");
  const campus = await startCampus(pool.api, (name) => pool.user(name, randomBytes(8).toString("hex")));
  try {
    await sleep(SETTLING_SECONDS * 1000);
    await page.setViewportSize({ width: 1_360, height: 900 });
    await shoot(page, "/pool", 'a[href^="/machines/"]', "pool.png");
    await shoot(page, "/batches/2", "path[data-state=failed]", "batch.png");
  } finally {
    campus.stop();
    await browser.close();
  }
} finally {
  await pool.close();
}
