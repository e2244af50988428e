import { expect } from "@playwright/test";
import { card, complete, dialog, expectAccessible, fill, follow, press, signIn, test } from "./testing/browser";
import { bashJob } from "./testing/fixtures";
import { PASSWORD } from "./testing/pool";

test("a user reads a running job's files, shares, keeps and deletes its batch, and changes their password", async ({
  page,
  browser,
  pool,
}) => {
  const [amara] = await Promise.all([pool.user("amara"), pool.user("ben")]);
  const { batch } = await pool.submit(
    bashJob("mkdir logs; echo step 7 > logs/debug.log; ln -s /etc up; sleep 600"),
    amara,
  );
  await page.setViewportSize({ width: 390, height: 800 });
  await page.goto(`/jobs/${batch}.0`);
  await signIn(page, "amara");
  const files = card(page, "Files so far");
  await files.getByRole("button", { name: /^logs/ }).click();
  await files.getByRole("button", { name: /^debug.log/ }).click();
  await expect(files).toContainText("step 7");
  await expect(page.getByText(`gleaner shell ${batch}.0`)).toBeVisible();
  await expectAccessible(page);

  await page.goto(`/batches/${batch}`);
  const terms = card(page, "Sharing and keeping");
  await press(terms, "Share");
  const steerers = dialog(page).getByRole("group", { name: /^Who can also hold/ });
  await fill(steerers, { Users: "bne" });
  await press(dialog(page), "Save");
  await expect(dialog(page)).toContainText("There is no user bne");
  await fill(steerers, { Users: "ben" });
  await press(dialog(page), "Save");
  await expect(terms).toContainText("It can be read and steered by ben.");
  await terms.getByRole("checkbox").click();
  await expect.poll(async () => (await amara.api.call("getBatchTerms", { batch })).isKept).toBe(true);
  await expectAccessible(page);

  const other = await browser.newPage({ baseURL: pool.url });
  await other.goto("/");
  await signIn(other, "ben");
  await expect(other.getByText("Shared by amara")).toBeVisible();
  await follow(other, "run.sh");
  await expect(other.getByRole("button", { name: "Priority" })).toBeVisible();
  await expect(other.getByRole("main").getByText(/^(Edit|Correct|Clone|Share|Delete)$/)).toHaveCount(0);
  await complete(other, "Cancel", {}, "Cancel the batch");

  await complete(page, "Delete", {}, "Delete the batch");
  await expect(page).toHaveURL("/");
  await expect(other.getByRole("main")).toContainText(`There is no batch ${batch}.`);
  await expect(other.getByRole("heading", { name: "run.sh" })).toBeHidden();
  await other.close();
  await expect(amara.api.call("getBatch", { batch })).rejects.toThrow("There is no batch");

  await page.goto("/account");
  const chosen = "another good one";
  const passwords = { "Present password": PASSWORD, "New password": chosen, "Repeat the new one": chosen };
  await complete(page, "Change password", passwords, "Change it");
  await expect(card(page, "Password")).toContainText("Your password has been changed.");
  await page.reload();
  await expect(page.getByText("Signed in as amara")).toBeVisible();

  expect((await page.goto("/batches/%E0%A4%A")).status()).toBe(404);
  await expect(page.getByRole("heading", { name: "There is no such page" })).toBeVisible();
  await follow(page, "Go to your batches");
  await expect(page.getByRole("heading", { name: "Batches", exact: true })).toBeVisible();
});
