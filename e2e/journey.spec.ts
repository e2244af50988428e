import { expect } from "@playwright/test";
import {
  card,
  download,
  enter,
  expectAccessible,
  field,
  filesOf,
  fill,
  follow,
  press,
  signIn,
  test,
  textsInZip,
} from "./testing/browser";
import { bashJob } from "./testing/fixtures";
import { range } from "./testing/folders";
import { PASSWORD } from "./testing/pool";

test("a researcher signs in, drops a script, asks for a count of jobs and downloads the right results", async ({
  page,
  pool,
}) => {
  await page.goto((await pool.portal.says(/http\S+\/setup\?token=\w+(?=\n)/))[0]);
  await fill(page, { Password: PASSWORD, "Repeat it": PASSWORD });
  await press(page, "Save and sign in");
  await press(page, "Sign out");
  await expect(page).toHaveURL("/sign-in");
  await page.goto("/submit");
  await signIn(page, "admin", "not the password");
  await expect(page.getByText("The name or the password is wrong.")).toBeVisible();
  await signIn(page, "admin");

  await field(page, "Files").setInputFiles(
    filesOf({ "factor.txt": "3", "scale.sh": 'echo $(( $(<factor.txt) * $1 )) > scaled.txt; echo "did $1"' }),
  );
  await fill(page, { "Number of jobs": "20", "Batch name": "<b>Scaling</b>" });
  await expect(field(page, "Preview").getByRole("code")).toHaveText(
    [1, 2, 3, 20].map((number) => `bash scale.sh ${number}`),
  );
  await expect(page.getByText("1 machine matches, and 1 is free now.")).toBeVisible();
  await fill(page, { Memory: "900 TB" });
  await expect(
    page.getByText(/The memory asked for rules out the only machine: the job asks for 900 TB/),
  ).toBeVisible();
  await fill(page, { Memory: "100 MB" });
  await expectAccessible(page);
  await press(page, "Submit 20 jobs");

  await expect(page.getByRole("heading", { name: "<b>Scaling</b>" })).toBeVisible();
  await expect(page.getByText("All 20 jobs succeeded")).toBeVisible();
  await expect(card(page, "Run time")).toContainText("Median");
  const zip = textsInZip(await download(page, "Download results"));
  expect(range(20).map((index) => zip[`batch-1/job-${index}/scaled.txt`])).toEqual(
    range(20).map((index) => `${3 * (index + 1)}\n`),
  );
  expect(zip).not.toHaveProperty(["batch-1/missing.txt"]);
  await follow(page, "1.7");
  await expect(card(page, "Standard output")).toContainText("did 8");
});

test("the empty portal runs its example in one click, and the account page shows the use and makes a token", async ({
  page,
  pool,
}) => {
  await enter(page, "/");
  await page.getByRole("button", { name: "Run the example: Estimate π" }).click();
  await expect(page.getByText("All 20 jobs succeeded")).toBeVisible({ timeout: 150_000 });
  await follow(page, "1.0");
  await expect(card(page, "Standard output")).toContainText('"pi":3.14');

  await pool.api.call("setShare", { user: "admin", maxCores: 77 });
  await follow(page, "Account");
  await expect(card(page, "Your use and quota")).toContainText("Most cores at once77");
  expect(String(await download(page, "CSV"))).toMatch(
    /^\ufeffday,attempts,evictions,core_hours,lost_core_hours\r\n\d{4}-\d\d-\d\d,\d+,0,0\.\d+,0\r\n/,
  );
  await fill(page, { "What is it for?": "laptop" });
  await press(page, "Make a token");
  const [, token] = /GLEANER_TOKEN=(\w+)/.exec(await page.getByText("export GLEANER_URL=").textContent());
  expect(await pool.json(["history"], { token })).toHaveLength(20);
});

test("a page says when the portal is away, and carries on when it is back", async ({ page, pool }) => {
  await enter(page, "/");
  await pool.portal.kill();
  await expect(page.getByText("The connection to the portal is lost")).toBeVisible();
  await pool.serve();
  await pool.submit(bashJob("true", "batch_name = Afterwards"));
  await expect(page.getByRole("link", { name: "Afterwards" })).toBeVisible();
  await expect(page.getByText("The connection to the portal is lost")).toBeHidden();
});
