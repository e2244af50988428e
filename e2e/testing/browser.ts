import { test as base, expect } from "@playwright/test";
import { PASSWORD, TestPool } from "./pool";

/** Each test has a portal of its own, and fails if a page throws. */
export const test = base.extend({
  poolOptions: [{ localAgent: true }, { option: true }],
  pool: async ({ poolOptions }, use) => {
    const pool = await TestPool.start(poolOptions);
    await use(pool);
    await pool.close();
  },
  baseURL: ({ pool }, use) => use(pool.url),
  page: async ({ page }, use) => {
    const errors = [];
    page.on("pageerror", (error) => errors.push(error.message));
    await use(page);
    expect(errors).toEqual([]);
  },
});

export async function signIn(page, name, password = PASSWORD) {
  await page.getByLabel("Name").fill(name);
  await page.getByLabel("Password").fill(password);
  await page.getByRole("button", { name: "Sign in" }).click();
}

/** An admin, since a machine that cannot isolate jobs runs only those of the one who enrolled it. */
export async function setUpAdmin(page, pool) {
  await page.goto((await pool.portal.says(/http\S+\/setup\?token=\w+(?=\n)/))[0]);
  await page.getByLabel("Password").fill(PASSWORD);
  await page.getByLabel("Repeat it").fill(PASSWORD);
  await page.getByRole("button", { name: "Save and sign in" }).click();
  await expect(page.getByRole("heading", { name: "Batches" })).toBeVisible();
}

export const fileOf = (name, text) => ({ name, mimeType: "application/octet-stream", buffer: Buffer.from(text) });
