import { readFileSync } from "node:fs";
import AxeBuilder from "@axe-core/playwright";
import { expect, test as base } from "@playwright/test";
import { unzipSync } from "fflate";
import { sessionTokenFor } from "../../scripts/headless-page";
import { PASSWORD, TestPool } from "./pool";

/** The running test's portal keeps its key here. */
let dataFolder;

/** Each test has a portal of its own, and fails if a page throws or breaks the content policy. */
export const test = base.extend({
  poolOptions: [{ localAgent: true }, { option: true }],
  pool: async ({ poolOptions }, use) => {
    const pool = await TestPool.start(poolOptions);
    await use(pool);
    await pool.close();
  },
  baseURL({ pool }, use) {
    dataFolder = pool.data;
    return use(pool.url);
  },
  page: async ({ page }, use) => {
    const errors = [];
    page.on("pageerror", (error) => errors.push(error.message));
    page.on("console", (message) => message.text().includes("Content Security Policy") && errors.push(message.text()));
    await use(page);
    expect(errors).toEqual([]);
  },
});

export async function signIn(page, name, password = PASSWORD) {
  await page.getByLabel("Name").fill(name);
  await page.getByLabel("Password").fill(password);
  await press(page, "Sign in");
}

/** Opens a page with a session's cookie, which saves seconds in the tests that are not about signing in. */
export async function enter(page, path, name = "admin") {
  const value = await sessionTokenFor(dataFolder, name);
  await page.context().addCookies([{ name: "next-auth.session-token", value, domain: "127.0.0.1", path: "/" }]);
  await page.goto(path);
  await expect(page.getByRole("button", { name: "Sign out" })).toBeVisible();
}

export const press = (within, name) => within.getByRole("button", { name, exact: true }).click();
export const follow = (within, name) => within.getByRole("link", { name, exact: true }).first().click();
export const field = (within, label) => within.getByLabel(label, { exact: true });
export const card = (page, name) => page.getByRole("region", { name, exact: true });
export const dialog = (page) => page.getByRole("dialog").or(page.getByRole("alertdialog"));

export async function fill(within, values) {
  for (const [label, value] of Object.entries(values)) await field(within, label).fill(value);
}

/** Opens a dialog, fills it in and confirms it. */
export async function complete(page, opener, values, action) {
  await press(page, opener);
  await fill(dialog(page), values);
  await press(dialog(page), action);
  await expect(dialog(page)).toBeHidden();
}

export const fileOf = (name, content) => ({ name, mimeType: "application/octet-stream", buffer: Buffer.from(content) });
export const filesOf = (contents) => Object.entries(contents).map(([name, content]) => fileOf(name, content));

export async function download(page, name) {
  const started = page.waitForEvent("download");
  await follow(page, name);
  return readFileSync(await (await started).path());
}

export const textsInZip = (bytes) =>
  Object.fromEntries(Object.entries(unzipSync(bytes)).map(([name, each]) => [name, Buffer.from(each).toString()]));

/** What each job of a batch has printed. */
export async function printedBy(pool, batch) {
  const { outputs } = await pool.api.call("listOutputs", { batch, content: true, limit: 1_000 });
  const streams = outputs.filter(({ role }) => role === "stdout").sort((one, other) => one.index - other.index);
  return streams.map(({ content }) => Buffer.from(content, "base64").toString().trimEnd());
}

/** What axe finds wrong with the page, or with the part that `within` selects. */
export async function faultsOfAccess(page, { rules, within } = {}) {
  const axe = new AxeBuilder({ page }).setLegacyMode().options({ resultTypes: ["violations"] });
  if (rules) axe.withRules(rules);
  if (within) axe.include(within);
  const { violations } = await axe.analyze();
  return violations.flatMap(({ id, impact, nodes }) => nodes.slice(0, 3).map(({ html }) => ({ id, impact, html })));
}

/** For a page in the midst of a journey, where an open dialog hides its landmarks. */
export async function expectAccessible(page) {
  const serious = (await faultsOfAccess(page)).filter(({ impact }) => impact === "serious" || impact === "critical");
  expect(serious, page.url()).toEqual([]);
}
