import { readFileSync } from "node:fs";
import { expect } from "@playwright/test";
import { unzipSync } from "fflate";
import { fileOf, setUpAdmin, signIn, test } from "./testing/browser";
import { range } from "./testing/folders";

test("a researcher signs in, uploads a script and inputs, runs 20 jobs and downloads the right results", async ({
  page,
  pool,
}) => {
  await setUpAdmin(page, pool);
  await page.getByRole("button", { name: "Sign out" }).click();
  await expect(page).toHaveURL("/sign-in");
  await page.goto("/submit");
  await signIn(page, "admin", "not the password");
  await expect(page.getByText("The name or the password is wrong.")).toBeVisible();
  await signIn(page, "admin");

  await page
    .getByLabel("Program", { exact: true })
    .setInputFiles(fileOf("scale.sh", 'echo $(( $(<factor.txt) * $(<"sample $1.txt") )) > scaled.txt; echo "did $1"'));
  await page
    .getByLabel("Input files")
    .setInputFiles([
      fileOf("factor.txt", "3"),
      ...range(20).map((index) => fileOf(`sample ${index}.txt`, `${100 + index}`)),
    ]);
  await page.getByLabel("Number of jobs").fill("20");
  await page.getByLabel("Arguments").fill("$(Process)");
  await page.getByLabel("Batch name").fill("<b>Scaling</b>");
  await page.getByRole("button", { name: "Submit" }).click();

  await expect(page.getByRole("heading", { name: "<b>Scaling</b>" })).toBeVisible();
  await expect(page.getByText("All 20 jobs succeeded")).toBeVisible();
  const download = page.waitForEvent("download");
  await page.getByRole("link", { name: "Download results" }).click();
  const zip = unzipSync(readFileSync(await (await download).path()));
  expect(range(20).map((index) => Buffer.from(zip[`batch-1/job-${index}/scaled.txt`]).toString())).toEqual(
    range(20).map((index) => `${3 * (100 + index)}\n`),
  );

  await page.getByRole("link", { name: "1.7", exact: true }).click();
  await expect(page.getByRole("region", { name: "Standard output" })).toContainText("did 7");
});

test("the empty portal runs its example in one click, on the machine that it lists", async ({ page, pool }) => {
  await setUpAdmin(page, pool);
  await page.getByRole("button", { name: "Run the example: Estimate π" }).click();
  await expect(page.getByText("All 20 jobs succeeded")).toBeVisible({ timeout: 150_000 });

  await page.getByRole("link", { name: "1.0", exact: true }).click();
  await expect(page.getByRole("region", { name: "Standard output" })).toContainText('"pi":3.14');
  await page.getByRole("link", { name: "Machines" }).click();
  await expect(page.getByRole("row", { name: /local Online/ })).toBeVisible();
});

test("a user whom the admin adds sees none of the admin's work", async ({ page, pool }) => {
  await pool.submit({ "job.sub": "executable = true\ntransfer_executable = false\nqueue" });
  await setUpAdmin(page, pool);
  await page.getByRole("link", { name: "Users" }).click();
  await page.getByLabel("Name").fill("amara");
  await page.getByRole("button", { name: "Add" }).click();
  await page.goto(await page.getByText("/setup?token=").textContent());
  await page.getByLabel("Password").fill("her own password");
  await page.getByLabel("Repeat it").fill("her own password");
  await page.getByRole("button", { name: "Save and sign in" }).click();

  await expect(page.getByText("No batches yet")).toBeVisible();
  await expect(page.getByRole("link", { name: "Users" })).toBeHidden();
  await page.goto("/batches/1");
  await expect(page.getByText("There is no batch 1.")).toBeVisible();
});
