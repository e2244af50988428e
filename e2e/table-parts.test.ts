import { rmSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { ROOT, scratchFolder, textIn, writeFiles } from "./testing/folders";
import { succeed } from "./testing/running";

async function inFolder(files, ...args) {
  const cwd = writeFiles(scratchFolder(), files);
  onTestFinished(() => rmSync(cwd, { recursive: true }));
  await succeed([process.execPath, join(ROOT, "dist", "table-parts.cjs"), ...args], { cwd });
  return (name) => textIn(cwd, name);
}

test("a table is cut between rows, evenly, and keeps its bytes", async () => {
  const read = await inFolder(
    { t: '\ufeffsep=;\r\nnom;é\r\n;\r\n1;5" disk\r\n2;"a\r\n\r\n""b"""\r\n\r\n3;0,5' },
    "split",
    "2",
    "1",
    ".csv",
    "t",
  );
  expect([read("part-0.csv"), read("part-1.csv")]).toEqual(['nom;é\n1;5" disk\n', 'nom;é\n2;"a\n\n""b"""\n3;0,5\n']);
});

test.each([
  ["My data\na,b\nx,2\ny,4\n", "a title above its headings"],
  ["a,b\nx,2\n", "only 1 rows, which is fewer than 2 parts"],
  ['a,b\n"x,2\ny,4\n', "a quote that is never closed"],
])("%j is refused", async (t, message) => {
  await expect(inFolder({ t }, "split", "2", "1", ".csv", "t")).rejects.toThrow(message);
});

test("results without a heading lose no row in the merge, even if they start alike", async () => {
  expect(
    (await inFolder({ "result-0.txt": "7\n8", "result-1.txt": "7\n" }, "merge", "2", "1", ".txt"))("merged.txt"),
  ).toBe("7\n8\n7\n");
});
