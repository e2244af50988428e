import { expect } from "@playwright/test";
import { card, complete, dialog, enter, fill, follow, press, test } from "./testing/browser";
import { bashJob } from "./testing/fixtures";

test.use({ poolOptions: {} });

test("an admin sets retention and a quota, and a user frees space on their account's page", async ({ page, pool }) => {
  const { batch } = await pool.submit({ ...bashJob("true", "transfer_input_files = in"), in: Buffer.alloc(2 ** 20) });
  await pool.api.call("cancelBatch", { batch });
  await pool.api.call("uploadFile", {}, { bytes: new Blob([Buffer.alloc(2 ** 21)]) });

  await enter(page, "/shares");
  await press(page, "Set limits");
  await fill(dialog(page), { "Days to keep a finished batch": "90", "Most storage for each user, in GB": "1.5" });
  await expect(dialog(page)).toContainText("No batch is old enough to be deleted yet.");
  await press(dialog(page), "Save");
  await expect(dialog(page)).toBeHidden();
  expect(await pool.api.call("getRules", {})).toMatchObject({ historyDays: 90, uploadDays: 30, maxStorageMiB: 1_536 });
  const { effects } = await pool.api.call("getDependents", { kind: "history", name: "1e-9" });
  expect(effects).toEqual([expect.stringMatching(/^1 finished batch will be deleted for good within the hour/)]);
  expect((await pool.api.call("getDependents", { kind: "uploads", name: "1e-9" })).effects).toEqual([
    "1 unused upload will be deleted for good within the hour.",
  ]);

  await follow(page, "Account");
  await expect(card(page, "Your files")).toContainText("Stored3 MBMost storage1.5 GBUnused uploads2 MB");
  await complete(page, "Delete batch 1", {}, "Delete it");
  await expect(card(page, "Your files")).toContainText("Stored2 MB");
  await complete(page, "Delete unused uploads", {}, "Delete them");
  await expect(card(page, "Your files")).toContainText("Stored0 B");
});
