import { expect } from "@playwright/test";
import { addSimulatedRoom, simulatedBatch } from "@/scripts/demo/simulated-pc";
import { card, complete, dialog, enter, field, fill, follow, press, test } from "./testing/browser";

test.use({ poolOptions: {} });

test("an admin chooses a period, prints a report, and sets up alerts and backups", async ({ page, pool }) => {
  await addSimulatedRoom(pool.api, { room: "lab" }, { prefix: "pc", count: 1, cpus: 2 });
  await pool.api.call("submitBatch", { template: simulatedBatch("Scan", 2, { "MY.SimulatedSeconds": 0.1 }) });

  await test.step("a field that mirrors the address follows a link in the sidebar", async () => {
    await enter(page, "/usage?from=2020-01-01&to=2020-01-31");
    await fill(page, { To: "2020-02-29" });
    await expect(page).toHaveURL(/from=2020-01-01&to=2020-02-29/);
    await follow(page, "Usage");
    await expect(field(page, "From")).not.toHaveValue(/^2020/);
    await expect(field(page, "To")).not.toHaveValue(/^2020/);

    await follow(page, "Users");
    await page.getByRole("searchbox").pressSequentially("no body");
    await expect(page).toHaveURL(/=no\+body/);
    await follow(page, "Users");
    await expect(page.getByRole("searchbox")).toHaveValue("");
  });

  await test.step("only the report itself is printed, with every column", async () => {
    await pool.ok(["wait", "1"]);
    await follow(page, "Report");
    await fill(page, { "Cloud price": "100000", Currency: "£" });
    const total = page.getByRole("row", { name: /^All groups .* 1 2 £[\d,]+\.\d\d$/ });
    await expect(total).toBeVisible();
    await page.setViewportSize({ width: 670, height: 900 });
    await page.emulateMedia({ media: "print", colorScheme: "dark" });
    await expect(total).toBeVisible();
    await expect(page.getByRole("link").or(page.getByRole("button"))).toHaveCount(0);
    await expect(page.getByRole("article")).toHaveCSS("background-color", "rgb(255, 255, 255)");
    await page.emulateMedia({ media: "screen" });
  });

  await test.step("a mistake in the alerts is named, and a backup is listed", async () => {
    await follow(page, "Alerts");
    await press(page, "Choose who");
    await fill(dialog(page), { "E-mail addresses": "desk.example.edu" });
    await press(dialog(page), "Save");
    await expect(dialog(page)).toContainText('"desk.example.edu" is not an e-mail address.');
    await fill(dialog(page), { "E-mail addresses": "desk@example.edu" });
    await press(dialog(page), "Save");
    await press(page, "Send a test");
    await expect(card(page, "Who is told")).toContainText(
      "The test could not be sent to desk@example.edu. The portal has no mail server.",
    );

    await complete(page, "Set schedule", { Time: "03:30", "Backups to keep": "2" }, "Save");
    await expect(card(page, "Backups")).toContainText("Every day at 03:30");
    await press(page, "Back up now");
    await expect(card(page, "Backups")).toContainText(/gleaner-\S+\.tar/);
  });
});
