import { join } from "node:path";
import { expect } from "@playwright/test";
import {
  download,
  enter,
  expectAccessible,
  field,
  fileOf,
  fill,
  follow,
  press,
  printedBy,
  test,
} from "./testing/browser";
import { range } from "./testing/folders";
import { lacks } from "./testing/optional";

test("a user makes an application with no code and shares it, and a value stays an argument", async ({
  page,
  pool,
}) => {
  test.skip(lacks("root", "bwrap"), "needs root and bwrap");
  for (const name of ["author", "colleague"]) await pool.api.call("createUser", { name });
  await enter(page, "/applications", "author");
  await follow(page, "New application");
  await fill(page, { Title: "Dose <i>model</i>", "Users who may": "colleague" });
  await field(page, "Files").setInputFiles(
    fileOf("model.sh", 'printf "[%s]" "$@"; cat "$3"; ls pwned 2>/dev/null; true'),
  );
  for (const [number, [label, kind]] of [
    ["Note", "Text"],
    ["Dose", "A job for each number"],
    ["Data", "File"],
  ].entries()) {
    await press(page, "Add a field");
    const group = page.getByRole("group", { name: `Field ${number + 1}` });
    await fill(group, { Label: label });
    await field(group, "Kind").selectOption(kind);
  }
  await fill(page, { Most: "10" });
  await expectAccessible(page);
  await page.getByRole("button", { name: "Save" }).evaluate((button) => {
    button.click();
    button.click();
  });
  await expect(page.getByRole("heading", { name: "Dose <i>model</i>" })).toBeVisible();
  const { applications } = await pool.api.call("listApplications", {});
  expect(applications.filter(({ owner }) => owner)).toHaveLength(1);

  await follow(page, "Edit");
  await press(page, "Add a field");
  await fill(page.getByRole("group", { name: "Field 4" }), { Label: "Seed", "Starts as": "7" });
  await expect(field(page, "Arguments")).toHaveValue("{note} {dose} {data} {seed}");
  await fill(page, { Arguments: "{note} {dose} {data}" });
  await press(page, "Save");
  await expect(page.getByText("Seed: Its value would never reach the program.")).toBeVisible();
  await press(page, "{seed}");
  await press(page, "Save");
  await expect(page.getByRole("heading", { name: "Dose <i>model</i>" })).toBeVisible();

  await enter(page, "/applications", "colleague");
  await follow(page, "Dose <i>model</i>");
  await expect(page.getByRole("link", { name: "Edit" })).toBeHidden();
  const note = `$(touch pwned); \`touch pwned\` "it's" $(Process) {dose}`;
  await fill(page, { Note: note, Dose: "5, 11" });
  await expect(page.getByText("11 is above the most, 10.", { exact: true })).toBeVisible();
  await fill(page, { Dose: "1 to 2" });
  await field(page, "Data").setInputFiles(fileOf("-my data.txt", "!"));
  const { id, definition, files, sharing } = await pool.api.call("getApplication", { application: "1" });
  const added = { name: "mode", label: "Mode", type: "text", required: true, initial: "new" };
  const changed = { ...definition, fields: [...definition.fields, added], arguments: `${definition.arguments} {mode}` };
  // The author saves just as the form is sent. A moment earlier, the open page would already show the change.
  const saveFirst = (route) =>
    pool.api
      .call("replaceApplication", { application: id, definition: changed, files, sharing })
      .then(() => route.continue());
  await page.route(`**/api/v1/applications/${id}`, saveFirst, { times: 1 });
  await press(page, "Submit 2 jobs");
  await expect(page.getByText("The application has been changed since you opened it.")).toBeVisible();
  await expect(field(page, "Preview")).toContainText("7 new");
  await press(page, "Submit 2 jobs");
  await expect(page.getByText("All 2 jobs succeeded")).toBeVisible();
  expect(await printedBy(pool, 1)).toEqual([1, 2].map((dose) => `[${note}][${dose}][./-my data.txt][7][new]!`));
  await follow(page, "Clone");
  await expect(field(page, "Note")).toHaveValue(note);
  await expect(page.getByRole("button", { name: "Submit 2 jobs" })).toBeEnabled();
});

test("the built-in applications run Python and R, and split, analyse and merge a table", async ({ page, pool }) => {
  test.skip(lacks("python3", "Rscript"), "needs python3 and Rscript");
  await enter(page, "/");
  const library = join(pool.project({ "lib/powers.py": "def square(x): return x * x" }), "lib");
  const scripts = [
    [
      "Python script",
      fileOf("square.py", "import sys\nfrom lib.powers import square\nprint(square(int(sys.argv[1])))"),
    ],
    ["R script", fileOf("square.R", "cat(as.integer(commandArgs(TRUE)[1])^2)")],
  ];
  for (const [number, [title, script]] of scripts.entries()) {
    await follow(page, "Applications");
    await follow(page, title);
    await field(page, title).setInputFiles(script);
    await field(page, "Choose a folder for other files").setInputFiles(library);
    await fill(page, { "Number of jobs": "3" });
    await press(page, "Submit 3 jobs");
    await expect(page.getByText("All 3 jobs succeeded")).toBeVisible();
    expect(await printedBy(pool, number + 1)).toEqual(["1", "4", "9"]);
  }

  await enter(page, "/submit?copy=1");
  const corrected = { "square.py": "from lib.powers import word\nprint('new', word)", "lib/powers.py": "word = 'too'" };
  await field(page, "Choose a folder for other files").setInputFiles(pool.project(corrected));
  await expect(page.getByText('Jobs run the one that was added last, under "Other files".')).toBeVisible();
  await fill(page, { "Number of jobs": "1" });
  await press(page, "Submit 1 job");
  await expect(page.getByText("The job succeeded")).toBeVisible();
  expect(await printedBy(pool, 3)).toEqual(["new too"]);

  await enter(page, "/applications/split-python");
  const table = `\ufeffid,note\r\n\r\n${range(25)
    .map((id) => `${id},"two\r\nlines"\r\n`)
    .join("")}`;
  const analysis = `import csv, sys
with open(sys.argv[2], "w") as out:
    print("id,double", file=out)
    for row in csv.DictReader(open(sys.argv[1])): print(f"{row['id']},{2 * int(row['id'])}", file=out)`;
  await field(page, "Table").setInputFiles(fileOf("big, new.csv", table));
  await field(page, "Python script").setInputFiles(fileOf("double.py", analysis));
  await fill(page, { Parts: "4" });
  await expect(field(page, "Preview")).toContainText("python3 double.py part-3.csv result-3.csv");
  await press(page, "Submit 4 parts");
  await expect(page.getByText("All 3 nodes succeeded")).toBeVisible();
  expect(String(await download(page, "Download merged.csv"))).toBe(
    `id,double\n${range(25)
      .map((id) => `${id},${2 * id}\n`)
      .join("")}`,
  );
});
