import { readFileSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect } from "@playwright/test";
import { zipSync } from "fflate";
import {
  card,
  dialog,
  download,
  enter,
  expectAccessible,
  field,
  fileOf,
  filesOf,
  fill,
  follow,
  press,
  printedBy,
  test,
} from "./testing/browser";
import { ROOT } from "./testing/folders";
import { octave, rowsOfCsv } from "./testing/octave";
import { lacks } from "./testing/optional";

const MODEL = `function [area, draw] = disc(radius, colour)
% input('Not this one')
if nargin == 0, radius = input('Radius? '); end
area = pi * squared(radius);
draw = rand;
fprintf('Painting it %s\\n', colour);
file = fopen('disc.svg', 'w');
fprintf(file, '<svg xmlns="http://www.w3.org/2000/svg" width="40" height="40"><circle cx="20" cy="20" r="%g"/></svg>', radius);
fclose(file);
end`;

test("the wizard takes a function from upload, through a trial, to a table with the right values", async ({ page }) => {
  test.skip(lacks("octave-cli"), "needs octave-cli");
  const collate =
    "function total = collate(results)\ntotal = sum([results.area]);\nfprintf('Total %.2f\\n', total);\nend";
  await enter(page, "/matlab");
  await field(page, "Files").setInputFiles(
    filesOf({ "squared.m": "function y = squared(x)\ny = x * missing;\nend", "disc.m": MODEL, "collate.m": collate }),
  );
  await expect(
    page.getByText("A function of radius, colour that gives area, draw. It may call squared.m."),
  ).toBeVisible();
  await fill(page, { radius: "1:0.5:2", colour: "{'red', '007'}", Repeats: "2", Seed: "11" });
  await expect(field(page, "Preview").getByRole("code")).toHaveText([
    "disc(1, 'red')",
    "disc(1, 'red')",
    "disc(1, '007')",
    "disc(2, '007')",
  ]);
  await expect(page.getByText(/input waits for somebody/)).toHaveText(/^disc\.m:3: /);
  await expect(page.getByRole("radio", { name: /GNU Octave.*1 machine/ })).toBeChecked();

  await press(page, "Try the first call");
  await expect(card(page, "4. Trial").getByRole("alert")).toContainText(/squared\.m:2: .*missing/);
  await field(page, "Files").setInputFiles(fileOf("squared.m", "function y = squared(x)\ny = x ^ 2;\nend"));
  await expect(card(page, "4. Trial")).toContainText("The first call has changed since it was tried.");
  await expect(card(page, "4. Trial").getByRole("alert")).toBeHidden();
  await fill(page, { "Calls for each job": "5", Memory: "700 MB" });
  await press(page, "Try the first call");
  await expect(card(page, "4. Trial")).toContainText("area = 3.14159");
  await expect(field(page, "Calls for each job")).toHaveValue("5");
  await expect(field(page, "Memory")).toHaveValue("700 MB");
  await expect(card(page, "Standard output")).toContainText("Painting it red");
  await field(page, "Collate with").selectOption("collate.m");
  await expectAccessible(page);
  await press(page, "Run 12 calls");

  await expect(card(page, "Results")).toContainText("12 of 12 calls");
  await expect(card(page, "Results").getByRole("row").last().getByRole("cell")).toHaveText([
    "",
    "12",
    "Succeeded",
    "2",
    "007",
    "11",
    "12.566",
    /^0\.\d+/,
  ]);
  await expect(card(page, "Scatter plot").locator("circle")).toHaveCount(12);
  await expect(card(page, "Figures").getByRole("img")).toHaveCount(12);
  await press(card(page, "From the collate function"), "Standard output");
  await expect(field(page, "Preview of Standard output")).toHaveText("Total 91.11");
  await expectAccessible(page);
  const rows = rowsOfCsv(String(await download(page, "results.csv")));
  expect(rows.map(({ area }) => Number(area))).toEqual(
    [1, 1.5, 2].flatMap((radius) => Array(4).fill(Math.PI * radius ** 2)),
  );
  expect(new Set(rows.map(({ draw }) => draw)).size).toBe(12);
});

test("a project's folder runs as it is laid out, once, with close values apart and every output accounted for", async ({
  page,
  pool,
}) => {
  test.skip(lacks("octave-cli"), "needs octave-cli");
  const folder = pool.project({
    "study/main.m": `function [fit, trace] = main(gain)
fit.cost = gain + median([1 2 3]) + solve(load('../data/site.txt'));
fit.at = [1 2i];
trace = zeros(1, 1000);
save('../out/fit.txt', 'fit');
end`,
    "lib/solve.m": "function y = solve(x)\ny = 2 * x;\nend",
    "archive/median.m": "function y = median(x)\ny = -1;\nend",
    "data/site01.txt": "10",
    "data/site02.txt": "20",
    "out/.gitkeep": "",
    "scans/a.bin": "",
    ".env": "KEY=1",
    ".gleanerignore": "archive/",
  });
  truncateSync(join(folder, "scans", "a.bin"), 300 * 1024 ** 2);
  await enter(page, "/matlab");
  await field(page, "Choose a folder for files").setInputFiles(folder);
  await expect(card(page, "1. Code")).toContainText("Left behind, as .gleanerignore says: archive.");
  await expect(card(page, "1. Code")).toContainText(/hidden: .*\.env/);
  await field(page, "scans/ (1 file, 300 MB)").uncheck();
  await page.getByRole("button", { name: /^Send 4 files/ }).click();
  await expect(page.getByText(/lib\/solve\.m, which will not be called/)).toBeVisible();
  await field(page, "Add subfolders to the path").check();
  await page.getByLabel(/one of the 2 numbered files/).check();
  await field(page, "Run the whole sweep for each file").check();
  await fill(page, { gain: "1e6 + [1 2]*1e-3" });
  await expect(field(page, "Preview").getByRole("listitem").last()).toHaveText(/main\(1000000\.002\).*site02\.txt/);
  await expectAccessible(page);
  await expect(page.getByRole("img", { name: "Uploaded" })).toHaveCount(4);
  await page.reload();
  await expect(field(page, "gain")).toHaveValue("1e6 + [1 2]*1e-3");
  const before = (await pool.api.call("listBatches", {})).batches.length;
  await page.getByRole("button", { name: "Run 4 calls" }).dblclick();

  await expect(card(page, "Results")).toContainText("4 of 4 calls");
  await expect(card(page, "Results").getByRole("row").last().getByRole("cell")).toHaveText([
    ...["", "4", "Succeeded", "2", "1000000.002", /\d/, "1000042.002"],
    ...["1", "0", "0", "2"],
  ]);
  await expect(page.getByText(/trace \(1×1000\)\. They are in results\.mat/)).toBeVisible();
  expect((await pool.api.call("listBatches", {})).batches).toHaveLength(before + 1);

  await follow(page, "Clone");
  await page.getByRole("button", { name: /^Remove .*site02/ }).click();
  await expect(page.getByRole("button", { name: "Run 2 calls" })).toBeEnabled();
  await page.getByRole("button", { name: /^Remove .*site01/ }).click();
  await expect(page.getByLabel(/numbered files/)).toBeHidden();
  await expect(page.getByRole("button", { name: "Run 2 calls" })).toBeEnabled();
});

test("projects that once gave wrong numbers give Octave's, from a folder or a zip", async ({ page }) => {
  test.skip(lacks("octave-cli"), "needs octave-cli");
  const caseOf = (name) => join(ROOT, "e2e", "testing", "matlab-cases", name);
  const addFolder = (name) => field(page, "Choose a folder for files").setInputFiles(caseOf(name));
  const run = async (values, output = "y") => {
    await fill(page, values);
    await page.getByRole("button", { name: /^Run \d+ calls$/ }).click();
    await expect(card(page, "Results")).toContainText(/(\d) of \1 calls/);
    const rows = rowsOfCsv(String(await download(page, "results.csv")));
    await page.goto("/matlab");
    return rows.map((row) => Number(row[output]));
  };
  await enter(page, "/matlab");
  await addFolder("archived-namesake");
  expect(await run({ Repeats: "2" })).toEqual([10, 10]);
  await addFolder("script-default");
  expect(await run({ Inputs: "dose", dose: "[2 3]" }, "response")).toEqual([20, 30]);

  await addFolder("library-beside/study");
  await expect(page.getByText(/"\.\.\/lib" is outside the files that are sent/)).toBeVisible();
  await expect(page.getByRole("button", { name: "Run 1 call" })).toBeDisabled();
  await field(page, "The calls do not need what is outside these files").check();
  await expect(page.getByRole("button", { name: "Run 1 call" })).toBeEnabled();
  await press(page, "Remove main.m");
  await press(page, "Undo");
  await press(page, "Remove main.m");
  const inZip = (path) => [`both/${path}`, readFileSync(join(caseOf("library-beside"), path))];
  const files = { ...Object.fromEntries(["lib/triple.m", "study/main.m"].map(inZip)), "both/.env": Buffer.from("A=1") };
  await field(page, "Files").setInputFiles(fileOf("both.zip", zipSync(files)));
  await expect(card(page, "1. Code")).toContainText(/hidden: .*\.env/);
  await expect(card(page, "1. Code")).toContainText("2 files");
  expect(await run({ Repeats: "2" })).toEqual([3, 6]);
});

test("on a phone, a run goes from failure to a whole set of results, and no good call is made twice", async ({
  page,
  pool,
}) => {
  test.skip(lacks("octave-cli"), "needs octave-cli");
  const phone = { width: 380, height: 800 };
  const expectFits = async () => {
    await expectAccessible(page);
    expect(await page.locator("html").evaluate((html) => html.scrollWidth)).toBeLessThanOrEqual(phone.width);
  };
  const source = (line) =>
    `function [effect, draw] = model(dose, site)\ndisp(getenv('GLEANER_CALL'));\ndraw = rand;\n${line}\nend\n`;
  const edit = async (line) => {
    await press(page, "Edit model.m");
    await field(dialog(page), "Text of model.m").fill(source(line));
    await press(dialog(page), "Save");
  };
  await page.setViewportSize(phone);
  await enter(page, "/matlab");
  await field(page, "Files").setInputFiles(
    filesOf({
      "model.m": source("table = [10 20]; effect = table(dose) + site;"),
      "total.m": "function total(results)\nfprintf('%d', sum([results.effect]));\nend",
    }),
  );
  await field(page, "Run").selectOption("model.m");
  await fill(page, { dose: "0:2", site: "1:3", Seed: "7", "Calls for each job": "5" });
  await field(page, "Collate with").selectOption("total.m");
  await press(page, "Run 9 calls");
  await expect(card(page, "Results")).toContainText("6 of 9 calls");
  await expect(field(page, "Errors").getByRole("listitem")).toHaveText([
    /Calls 1, 2, 3: all have dose = 0.*model\.m:4: table\(0\)/,
  ]);
  await field(page, "Show").selectOption("failed");
  await expect(card(page, "Results").getByRole("row")).toHaveCount(4);
  await expectFits();

  await follow(page, "Correct and rerun");
  await expect(page.getByText("Nothing has changed since revision 1.")).toBeVisible();
  await edit("table = [0 10 20]; effect = tabel(dose + 1) + site;");
  await expect(field(page, "Changes to model.m")).toContainText("+ table = [0 10 20]");
  await press(page, "Try it on call 1");
  await expect(field(page, "The call that was tried")).toContainText(/Failed.*'tabel' undefined/);
  await edit("table = [0 10 20]; effect = table(dose + 1) + site;");
  await expect(field(page, "The call that was tried")).toBeHidden();
  await expect(page.getByRole("img", { name: "Uploaded" })).toHaveCount(2);
  // The page asks for the run over its live link and over HTTP. The second reply comes while it is waiting for its draft.
  const delay = (route, ms) => sleep(ms).then(() => route.continue());
  await page.route("**/matlab/runs/1", (route) => delay(route, 600), { times: 1 });
  await page.route("**/files/missing", (route) => delay(route, 1_200), { times: 1 });
  await page.reload();
  await expect(field(page, "Changes to model.m")).toContainText("+ table = [0 10 20]; effect = table(");
  await page.unrouteAll({ behavior: "ignoreErrors" });
  await expectFits();
  await press(page, "Try it on call 2");
  await expect(field(page, "The call that was tried")).toContainText(/Succeeded.*effect = 2/);
  await expectFits();
  await press(page, "Run 2 calls");

  await expect(card(page, "Results")).toContainText("9 of 9 calls");
  await expect(page.getByText("6 calls from revision 1, 3 calls from revision 3")).toBeVisible();
  await press(card(page, "From the collate function"), "Standard output");
  await expect(field(page, "Preview of Standard output")).toHaveText("108");
  await expectFits();
  const rows = rowsOfCsv(String(await download(page, "results.csv")));
  expect(rows.map(({ effect }) => Number(effect))).toEqual([1, 2, 3, 11, 12, 13, 21, 22, 23]);
  const draws = await octave("for k = 1:9, gleaner_stream(7, k); printf('%.17g ', rand); end");
  expect(rows.map(({ draw }) => Number(draw))).toEqual(draws.trim().split(" ").map(Number));
  const { rounds } = await pool.api.call("getMatlabRun", { run: 1 });
  const printed = await Promise.all(rounds.map(({ batch }) => printedBy(pool, batch)));
  expect(printed.map((jobs) => jobs.join("").replace(/\s/g, ""))).toEqual(["123456789", "1", "2", "13"]);

  await follow(page, "MATLAB run");
  await expect(page.getByRole("row", { name: /model\.m.*Revision 3.*Succeeded/ })).toBeVisible();
  await expectFits();
  await follow(page, "Clone run 1");
  await expect(field(page, "dose")).toHaveValue("0:2");
  await press(page, "Edit model.m");
  await expect(field(dialog(page), "Text of model.m")).toContainText("table(dose + 1)");
  await press(dialog(page), "Go back");
  await press(page, "Remove total.m");
  await expect(field(page, "Collate with")).toHaveValue("");
  await expect(page.getByRole("button", { name: "Run 9 calls" })).toBeEnabled();
});
