import { expect } from "@playwright/test";
import { addSimulatedRoom, simulatedBatch } from "../scripts/demo/simulated-pc";
import { card, complete, dialog, enter, expectAccessible, field, press, test } from "./testing/browser";

test.use({ poolOptions: {} });

test("an admin drains a filtered list and posts a notice, and a researcher's page follows without asking", async ({
  page,
  pool,
  browser,
}) => {
  const pcs = await addSimulatedRoom(
    pool.api,
    { room: "lab", preset: "dedicated" },
    { prefix: "pc", count: 12, cpus: 1 },
  );
  await pool.api.call("submitBatch", { template: simulatedBatch("Long", 12, { "MY.SimulatedSeconds": 3_600 }) });
  await pool.api.call("createUser", { name: "amara" });
  const hers = await (await browser.newContext({ baseURL: pool.url })).newPage();
  const sockets = [];
  hers.on("websocket", (socket) => sockets.push(socket));
  await enter(hers, "/pool", "amara");
  await expect(hers.getByRole("img", { name: /: working$/ })).toHaveCount(12);
  const asked = [];
  hers.on("request", (request) => request.url().includes("/api/v1/overview") && asked.push(request.url()));

  await enter(page, "/machines?search=pc-1");
  await expect(page.getByText("With all 3 machines in this list")).toBeVisible();
  await press(page, "Drain");
  await expect(dialog(page)).toContainText("This changes 3 machines: pc-10, pc-11, pc-12.");
  await expect(dialog(page)).toContainText("3 running jobs of admin will be left to finish.");
  await expectAccessible(page);
  await field(dialog(page), "Reason").fill("New image");
  await press(dialog(page), "Drain");
  await expect(page.getByRole("row", { name: /pc-11/ })).toContainText(/Draining.*New image/);
  await expect(hers.getByRole("img", { name: /: draining$/ })).toHaveCount(3);

  await page.goto("/pool");
  await complete(page, "Post a notice", { Text: "<b>Down</b> on Friday" }, "Post");
  await expect(card(hers, "Notice from the admins")).toHaveText("<b>Down</b> on Friday");
  expect(asked).toEqual([]);

  const setHidden = (isHidden) =>
    hers.evaluate((value) => {
      Object.defineProperty(document, "hidden", { value, configurable: true });
      document.dispatchEvent(new Event("visibilitychange"));
    }, isHidden);
  await setHidden(true);
  await expect.poll(() => sockets.every((socket) => socket.isClosed())).toBe(true);
  await complete(page, "Remove the notice", {}, "Remove");
  await setHidden(false);
  await expect(card(hers, "Notice from the admins")).toBeHidden();

  await pool.api.call("setUser", { user: "amara", isDisabled: true });
  await expect(hers).toHaveURL(/sign-in/);
  await hers.context().close();

  // As behind a proxy that does not pass WebSockets.
  let isBlocked = true;
  await page.routeWebSocket("**/api/live", (socket) => (isBlocked ? socket.close() : socket.connectToServer()));
  await page.reload();
  await expect(page.getByText("Live updates are not getting through")).toBeVisible();
  await pool.api.call("setMachine", { machine: "pc-01", admin: "disabled" });
  await expect(page.getByRole("link", { name: "pc-01: disabled" })).toBeVisible();
  isBlocked = false;
  await expect(page.getByText("Live updates are not getting through")).toBeHidden();
  for (const pc of pcs) pc.switchOff();
});
