import { readdirSync } from "node:fs";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { unzipSync } from "fflate";
import { expect, test } from "vitest";
import { HELP_OF_PAGES } from "@/components/manual/help-of-pages";
import { ROOT, textIn } from "@/e2e/testing/folders";
import { HELP, manualPath, PAGE_OF_CODE, PAGE_OF_SUBJECT } from "@/lib/client/manual-links";
import { Manual } from ".";
import { renderPage } from "./render";

const manual = new Manual(ROOT);

function leadsSomewhere(link) {
  const [address, anchor = ""] = link.split("#");
  return manual.pages.get(address)?.sections.some((each) => each.anchor === anchor) ?? !!manual.attachment(address);
}

test("the contents list every page under docs", () => {
  const files = readdirSync(join(ROOT, "docs"), { recursive: true }).filter((file) => /(?<!^README)\.md$/.test(file));
  const listed = manual.chapters.flatMap(({ pages }) => pages.map(({ href }) => href));
  expect(files.map((file) => manualPath(file.slice(0, -3))).filter((href) => !listed.includes(href))).toEqual([]);
  expect(files).toContain("troubleshooting.md");
});

test("every link in the manual leads to a page, a heading or a file", () => {
  const links = [...manual.pages].flatMap(([address, { blocks }]) =>
    blocks
      .flatMap(({ html = "" }) => [...html.matchAll(/(?:href|src)="([/#][^"]*)"/g)])
      .map(([, link]) => ({ from: address, link: link.startsWith("#") ? address + link : link })),
  );
  expect(links.length).toBeGreaterThan(300);
  expect(links.filter(({ link }) => !leadsSomewhere(link))).toEqual([]);
});

test("so does every link to it from the README, an example, a page or a refusal", () => {
  const readmes = readdirSync(join(ROOT, "examples"), { recursive: true }).filter((file) => file.endsWith("README.md"));
  const texts = [textIn(ROOT, "README.md"), ...readmes.map((file) => textIn(ROOT, "examples", file))];
  const inFiles = [...texts.join().matchAll(/docs\/([a-z/-]+)\.md(#[\w-]+)?/g)].map(
    ([, page, anchor = ""]) => page + anchor,
  );
  const inCode = [HELP, HELP_OF_PAGES, PAGE_OF_CODE, PAGE_OF_SUBJECT].flatMap(Object.values).filter(Boolean);
  expect([...inFiles, ...inCode].filter((page) => !leadsSomewhere(manualPath(page)))).toEqual([]);
});

test("every page of the portal has help", () => {
  const folders = readdirSync(join(ROOT, "app", "(portal)")).filter((name) => !name.endsWith(".tsx"));
  expect(Object.keys(HELP_OF_PAGES)).toEqual(expect.arrayContaining(["", ...folders]));
});

test.each([
  ["jobs do not start", "troubleshooting#your-jobs-do-not-start"],
  [
    "ModuleNotFoundError: No module named 'numpy'",
    "troubleshooting#a-job-works-on-your-computer-but-fails-in-the-pool",
  ],
  ["gpus_minimum_memory", "how-to/submit-files#choose-a-gpu"],
  ["restore backups", "admin/backups#restore-a-backup"],
  ["intnue", "admin/installers#intune"],
  ["wake-on-lan", "admin/rooms#let-idle-pcs-sleep"],
])("a search for %s has %s among its first three", (query, page) =>
  expect(
    manual
      .search(query)
      .slice(0, 3)
      .map(({ href }) => href),
  ).toContain(manualPath(page)),
);

test("a search for nothing that it knows finds nothing", () =>
  expect(["zzzqqq", "<(*", "the", "x".repeat(100_000)].flatMap((query) => manual.search(query))).toEqual([]));

test("an example comes as a zip, and a file that no page links to does not come", async () => {
  const zip = unzipSync(await buffer(manual.attachment("/manual/files/examples/software.zip")));
  expect(Buffer.from(zip["software/fit.py"]).toString()).toBe(textIn(ROOT, "examples", "software", "fit.py"));
  for (const path of ["package.json", "docs/../.gleaner/admin.token"])
    expect(manual.attachment(`/manual/files/${path}`)).toBeUndefined();
});

test("what looks like a tag stays text, and headings get the anchors that GitHub gives them", () => {
  const { blocks, sections } = renderPage(
    "# T\n\n## `jobs.csv`, again\n\nSay <b>x</b>\n\n<script>1</script>\n",
    String,
  );
  expect(sections.map(({ anchor }) => anchor)).toEqual(["", "jobscsv-again"]);
  expect(blocks.map(({ html }) => html).join()).not.toMatch(/<(b|script)>/);
});
