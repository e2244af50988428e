import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect } from "@playwright/test";
import { addSimulatedRoom, simulatedBatch } from "@/scripts/demo/simulated-pc";
import { dialog, enter, faultsOfAccess, test } from "./testing/browser";
import { ROOT } from "./testing/folders";

test.use({ poolOptions: {} });

const VALUES = {
  "[batch]": "1",
  "[run]": "1",
  "[job]": "1.0",
  "[application]": "python",
  "[machine]": "lib-01",
  "[room]": "Library",
  "[site]": "hpc",
  "[pilot]": "1",
};

function valueOf(segment) {
  // An optional part of an address is left out.
  if (segment.startsWith("[[")) return "";
  if (!(segment in VALUES)) throw new Error(`Give ${segment} a value in VALUES, so that its page is checked.`);
  return VALUES[segment];
}

/** Read from the folders, so that a new page is checked without being listed. */
const FILES = readdirSync(join(ROOT, "app"), { recursive: true }).filter((path) => path.endsWith("page.tsx"));
const addressOf = (file) => `/${file.replace(/\(\w+\)\/|\/?page\.tsx$/g, "").replace(/\[+[.\w]+\]+/g, valueOf)}`;
const isPublic = (file) => file.startsWith("(public)");

const DESKTOP = { width: 1_280, height: 800 };
const PHONE = { width: 360, height: 740 };
const OF_COLOUR = ["color-contrast", "link-in-text-block"];
const DIALOG = "[role=dialog], [role=alertdialog]";

/** Loads the page once. All the rules are tried at each size, and those of colour in each scheme. */
async function faultsOf(page, path, dialogsSeen) {
  const faults = [];
  const look = async (view, options) =>
    faults.push(...(await faultsOfAccess(page, options)).map(({ id, html }) => `${path}, ${view}: ${id}: ${html}`));
  await page.emulateMedia({ colorScheme: "light" });
  await page.setViewportSize(DESKTOP);
  await page.goto(path);
  await expect(page.locator("h1"), path).toBeVisible();
  await expect(page.locator("[aria-label=Loading]"), path).toHaveCount(0);
  await page.locator("main details").evaluateAll((all) => all.forEach((details) => (details.open = true)));
  await look("light");
  await page.emulateMedia({ colorScheme: "dark" });
  await look("dark", { rules: OF_COLOUR });
  await page.setViewportSize(PHONE);
  await expect
    .poll(() => page.locator("html").evaluate((html) => html.scrollWidth), path)
    .toBeLessThanOrEqual(PHONE.width);
  await look("phone", {
    rules: ["scrollable-region-focusable", "button-name", "link-name", "label", "empty-table-header", "region"],
  });

  for (const opener of await page.locator("main button[aria-haspopup=dialog]:enabled:visible").elementHandles()) {
    // The rows of a table have the same dialogs, under names that differ after the first word.
    const name = await opener.evaluate(
      (button) => button.textContent || `${location.pathname} ${button.ariaLabel.split(" ")[0]}`,
    );
    if (dialogsSeen.has(name)) continue;
    dialogsSeen.add(name);
    await opener.click();
    await expect(dialog(page)).toBeVisible();
    await expect(page.locator("[aria-label=Loading]")).toHaveCount(0);
    await look(`the dialog ${name}`, { within: DIALOG });
    if (await dialog(page).evaluate((box) => box.scrollWidth > box.clientWidth))
      faults.push(`${path}: the dialog ${name} is too wide`);
    await page.keyboard.press("Escape");
    await expect(dialog(page)).toBeHidden();
  }
  return faults;
}

test("axe finds no fault on any page or in its dialogs, light or dark, and each fits a phone", async ({
  page,
  pool,
}) => {
  test.slow();
  await addSimulatedRoom(pool.api, { room: "Library", preset: "classroom" }, { prefix: "lib", count: 6, cpus: 2 });
  await pool.api.call("submitBatch", {
    template: simulatedBatch("Scan", 12, {
      "MY.SimulatedSeconds": 0.01,
      "MY.SimulatedFailures": 0.3,
      hold: "$(Process) > 9",
    }),
  });
  await pool.ok(["matlab", "f.m", "--jobs", "2", "--runtime", "octave"], { cwd: pool.project({ "f.m": "x = 1;" }) });
  const loginSetup = [`export HOME='${pool.folder}'`, "squeue() { :; }", "sbatch() { echo 'Invalid account'; false; }"];
  const site = { kind: "slurm", coresPerNode: 4, portalUrl: pool.url, waitMinutes: 0, loginSetup };
  await pool.api.call("setSite", { site: "hpc", ...site });
  await pool.submit({ "job.sub": "executable = /bin/true\ntransfer_executable = false\nrun_at = hpc\nqueue" });
  await expect.poll(async () => (await pool.api.call("listSites", {})).sites[0].week.failed).toBe(1);
  const group = "institute-for-computational-cosmology-and-astrophysics";
  await pool.api.call("setRules", {
    groups: [{ name: group, weight: 1, maxCores: null }],
    limits: [{ name: "matlab", count: 5 }],
  });
  await pool.api.call("createUser", { name: "amara.okonkwo-featherstonehaugh@physics.example.edu", role: "user" });
  await pool.api.call("setTimetable", { room: "Library", source: { text: "Day,Start,End\nMon,09:00,11:00" } });
  await pool.api.call("closeRoom", { room: "Library", from: "2099-01-12", to: "2099-01-16", reason: "Exams" });
  expect(FILES.map(addressOf)).toEqual(expect.arrayContaining(["/", "/sign-in", "/rooms/Library"]));

  const faults = [];
  const dialogsSeen = new Set();
  for (const file of FILES.filter(isPublic)) faults.push(...(await faultsOf(page, addressOf(file), dialogsSeen)));
  await page.setViewportSize(DESKTOP);
  await enter(page, "/");
  for (const path of [
    ...FILES.filter((file) => !isPublic(file)).map(addressOf),
    "/manual/admin/timetables",
    "/no-such-page",
  ])
    faults.push(...(await faultsOf(page, path, dialogsSeen)));
  expect(faults).toEqual([]);
  expect([...dialogsSeen]).toContain("Close the room");
});
