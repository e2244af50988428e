import { expect } from "@playwright/test";
import { dialog, enter, expectAccessible, fill, follow, press, test } from "./testing/browser";

test.use({ poolOptions: {} });

async function opened(page, name) {
  const popup = page.context().waitForEvent("page");
  await follow(page, name);
  return popup;
}

test("the manual can be read and searched without signing in, and pages and errors lead to it", async ({
  page,
  pool,
}) => {
  await page.goto("/manual");
  await follow(page.getByRole("main"), "Run your first batch");
  await page.context().grantPermissions(["clipboard-read", "clipboard-write"]);
  await page.getByRole("button", { name: "Copy" }).nth(2).click();
  expect(await page.evaluate("navigator.clipboard.readText()")).toBe("gleaner submit primes.sub\n");

  await page.getByRole("searchbox").fill("<i>follow</i> the batch");
  await press(page, "Search");
  await expect(page.locator("h1")).toHaveText("Results for “<i>follow</i> the batch”");
  await page.setViewportSize({ width: 380, height: 800 });
  await expectAccessible(page);
  await follow(page, "Submit and follow jobs in the browser: Follow the batch");
  await expect(page.getByRole("heading", { name: "Follow the batch" })).toBeInViewport();
  await expect(page.getByRole("img", { name: /map of its jobs/ })).not.toHaveJSProperty("naturalWidth", 0);
  expect(await page.locator("html").evaluate((html) => html.scrollWidth)).toBeLessThanOrEqual(380);
  await expectAccessible(page);
  expect((await page.request.get("/manual/how-to/nothing")).status()).toBe(404);

  await enter(page, "/users");
  await expect((await opened(page, "Help with this page")).locator("h1")).toHaveText("Set up sign-in");
  await press(page, "Add a user");
  await fill(dialog(page), { Name: "admin" });
  await press(dialog(page), "Add");
  await expect((await opened(page, "Help with this")).locator("h1")).toHaveText("Set up sign-in");

  const { stderr } = await pool.cli(["q"], { token: "expired" });
  expect(stderr).toContain(`The manual says more: ${pool.url}/manual/troubleshooting#you-cannot-sign-in`);
});
