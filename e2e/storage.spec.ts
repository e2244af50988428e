import { expect } from "@playwright/test";
import { card, complete, enter, follow, test } from "./testing/browser";
import { bashJob } from "./testing/fixtures";

test.use({ poolOptions: {} });

test("an admin sets retention and a quota, and a user frees space on their account's page", async ({ page, pool }) => {
  const { batch } = await pool.submit({ ...bashJob("true", "transfer_input_files = in"), in: Buffer.alloc(2 ** 20) });
  await pool.api.call("cancelBatch", { batch });
  await pool.api.call("uploadFile", {}, { bytes: new Blob([Buffer.alloc(2 ** 21)]) });

  await enter(page, "/shares");
  const limits = { "Days to keep a finished batch": "90", "Most storage for each user, in GB": "1.5" };
  await complete(page, "Set limits", limits, "Save");
  expect(await pool.api.call("getRules", {})).toMatchObject({ historyDays: 90, uploadDays: 30, maxStorageMiB: 1_536 });

  await follow(page, "Account");
  await expect(card(page, "Your files")).toContainText("Stored3 MBMost storage1.5 GBUnused uploads2 MB");
  await complete(page, "Delete batch 1", {}, "Delete it");
  await expect(card(page, "Your files")).toContainText("Stored2 MB");
  await complete(page, "Delete unused uploads", {}, "Delete them");
  await expect(card(page, "Your files")).toContainText("Stored0 B");
});
