import { type Browser, chromium, type Page } from "@playwright/test";
import { findProgram } from "../programs.mjs";
import type { ThrowawayPool } from "../throwaway-pool";

const PASSWORD = "only for this benchmark";

export async function openAsAdmin(pool: ThrowawayPool, path: string): Promise<{ browser: Browser; page: Page }> {
  await pool.user("admin", PASSWORD);
  const browser = await chromium.launch({ executablePath: findProgram("chromium"), args: ["--disable-gpu"] });
  const page = await browser.newPage({ baseURL: pool.url });
  await page.goto(`/sign-in?next=${path}`, { waitUntil: "networkidle" });
  await page.getByLabel("Name").fill("admin");
  await page.getByLabel("Password").fill(PASSWORD);
  await page.getByRole("button", { name: "Sign in" }).click();
  await page.getByRole("button", { name: "Sign out" }).waitFor();
  return { browser, page };
}
