import { strFromU8, strToU8, unzipSync, zipSync } from "fflate";
import { expect, test } from "vitest";
import writeWorkbook from "write-excel-file/node";
import { readTable } from "./table";
import { textOfTableFile } from "./table-file";

const CLEAN = {
  columns: ["sample", "dose_mg", "n"],
  rows: [
    ["liver", "0.5", "10"],
    ["left kidney", "1.25", "1200"],
    ["007", "-2", "3"],
  ],
};

test.each([
  ["clean", "sample,dose_mg,n\nliver,0.5,10\nleft kidney,1.25,1200\n007,-2,3\n"],
  ["a BOM, CRLF and capitals", "\ufeffSample,Dose (mg),N\r\nliver,0.5,10\r\nleft kidney,1.25,1200\r\n007,-2,3"],
  ["semicolons and decimal commas", "sample;dose_mg;n\nliver;0,5;10\nleft kidney;1,25;1.200\n007;-2;3\n"],
  ["a sep line", "sep=;\nsample;dose_mg;n\nliver;0,5;10\nleft kidney;1,25;1 200\n007;−2;3\n"],
  ["tabs, as pasted", "sample\tdose_mg\tn\nliver\t0,5\t10\nleft kidney\t1,25\t1200\n007\t-2\t3\n"],
  ["quotes and grouping", '"sample","dose_mg","n"\n"liver","0.5","10"\n"left kidney","1.25","1,200"\n"007","-2","3"\n'],
  [
    "a title and blank rows",
    "Doses, March;;\n;;\nsample;dose_mg;n\n\nliver;0,5;10\n;;\nleft kidney;1,25;1200\n007;-2;3\n\n",
  ],
  ["a title with a comma", "Doses, March\n\nsample,dose_mg,n\nliver,0.5,10\nleft kidney,1.25,1200\n007,-2,3\n"],
  ["spaces and empty columns", ", sample, dose_mg, n,\n, liver, 0.5, 10,\n, left kidney, 1.25, 1200,\n, 007, -2, 3,\n"],
])("a table with %s gives the clean table's jobs (S5)", (_, text) => {
  expect(readTable(text)).toMatchObject(CLEAN);
});

test("so does a workbook (S5)", async () => {
  const rows = [
    ["Doses"],
    [],
    ["Sample", "Dose (mg)", "n"],
    ["liver", 0.5, 10],
    [],
    ["left kidney", 1.1 + 0.15, 1200],
    ["007", -2, 3],
  ];
  const file = new Blob([await writeWorkbook(rows).toBuffer()]);
  expect(readTable(await textOfTableFile(file, "doses.XLSX"))).toMatchObject(CLEAN);
});

test.each([
  ["dose\n0,5\n1,5", ["0.5", "1.5"]],
  ["My doses\n\ndose\n0.5\n1.5\n2", ["0.5", "1.5", "2"]],
])("the single column %j", (text, values) => {
  expect(readTable(text)).toMatchObject({ columns: ["dose"], rows: values.map((value) => [value]) });
});

test.each([
  ["a;b\nx;1,500", "1,500 in row 2 could be 1500 or 1.5"],
  ["a;b\nx;1.500", "1.500 in row 2 could be 1.5 or 1500"],
  ["a;b\nx;0,5\ny;0.25", "Row 3 has 0.25, and row 2 has 0,5"],
  ["1,2\n3,4.5", "Row 1 holds numbers"],
  ["a,b\nx,0,5", "Row 2 has a value in column 3, which has no heading"],
  ["dose\ncontrol\n1\n2\n3", "could both be the headings"],
  ["Doses, March run\nsample,dose\nliver,1\nkidney,2", "could both be the headings"],
  ["a.csv,1\nb.csv,2", "Row 1 holds numbers"],
  ["name\nSmith, John\nDoe, Jane", "Row 1 could be a title"],
  ["a b\n1 200\n3 400", "separated by spaces"],
  ["a,A\n1,2", "Two columns are called a"],
  ['a,b\n"x,1\ny,2', "Row 2 has a quote that is not closed"],
  ["a,b\nx,1\ny,2\nTotal,3", "Row 4 looks like a total"],
  ["a,b\nx,1\na,b\ny,2", "Row 3 repeats the headings"],
  ["a,b", "needs a row of headings, and a row for each job"],
])("%j gets a message that names the cause (S5)", (text, message) => {
  expect(() => readTable(text)).toThrow(message);
});

test("the user can settle the decimal mark", () => {
  expect(["point", "comma", "typed"].map((style) => readTable("a;b\nx;1,500", style).rows[0][1])).toEqual([
    "1500",
    "1.500",
    "1,500",
  ]);
});

test("a file that is not UTF-8, or not a workbook, is refused by name", async () => {
  await expect(textOfTableFile(new Blob([Buffer.from("a\né", "latin1")]), "old.csv")).rejects.toThrow(
    "old.csv: It is not UTF-8",
  );
  await expect(textOfTableFile(new Blob(["a,b"]), "old.xls")).rejects.toThrow("old.xls: It is not a workbook");
});

test("no row of a single column is taken for a title, and a number that is rewritten is shown", () => {
  expect(readTable("chr\nX\nY\n1\n2\n3").rows.flat()).toEqual(["X", "Y", "1", "2", "3"]);
  expect(readTable('id,layers\na,"64,128"\nb,"32,16"').notices).toEqual([
    "In column layers, 64,128 is passed on as 64.128.",
  ]);
});

test("an empty file is refused by name, and not taken for no table", async () => {
  await expect(textOfTableFile(new Blob(["\r\n"]), "doses.csv")).rejects.toThrow("doses.csv: It is empty.");
});

const SHEET = "xl/worksheets/sheet1.xml";

/** `change` is given the sheet's XML, and gives the parts to replace or add. */
async function readChanged(change, rows = [["a"], [1]]) {
  const parts = unzipSync(await writeWorkbook(rows).toBuffer());
  for (const [path, text] of Object.entries(change(strFromU8(parts[SHEET])))) parts[path] = strToU8(text);
  return textOfTableFile(new Blob([zipSync(parts, { level: 0 })]), "t.xlsx");
}

const movedTo = (xml, column, row) => xml.replace('r="A2"', `r="${column}${row}"`).replace('r="2"', `r="${row}"`);

test("a workbook with stray cells far away is refused before the cells between are filled in", async () => {
  await expect(readChanged((xml) => ({ [SHEET]: movedTo(xml, "XFD", 900_000) }))).rejects.toThrow(
    "t.xlsx: Its cells reach over 900,000 rows and 16,384 columns",
  );
  const twice = (xml) => ({ [SHEET]: xml, "xl/worksheets/sheet2.xml": xml });
  await expect(readChanged((xml) => twice(movedTo(xml, "XFD", 1_000)))).rejects.toThrow("Its cells reach over");
});

test.each([
  ["a tag", `<a ${"b=".repeat(100_000)}""/>`, "too long"],
  ["a value with tags in it", `<a b="${"<c>".repeat(100_000)}"/>`, "too long"],
  ["a comment", `<!--${"<c>".repeat(100_000)}-->`, "too long"],
  ["a text", "b".repeat(300_000), "too long"],
  ["a comment without an end", `<!--${"<c>".repeat(100_000)}`, "not a workbook that can be read"],
])("a sheet is refused for %s that its reader might never get past", async (_, piece, cause) => {
  await expect(readChanged((xml) => ({ [SHEET]: xml.replace("<sheetData>", `${piece}$&`) }))).rejects.toThrow(cause);
});

test("a sheet may have a few formatted rows at its very end, and is refused at once for many", async () => {
  const last = (count) => Array.from({ length: count }, (_, row) => `<row r="${2 ** 20 - count + row + 1}" ht="12"/>`);
  const read = (count) => readChanged((xml) => ({ [SHEET]: xml.replace("</sheetData>", `${last(count).join("")}$&`) }));
  expect(await read(30)).toBe("a\n1");
  await expect(read(40_000)).rejects.toThrow("t.xlsx: It has values or formats in many rows after row 250,000");
});

test("a sheet may have comments, and quotes and brackets in its values", async () => {
  const pieces = `<!-- it's > --><a b="it's >" c='"'><![CDATA[ <" ]]></a>`;
  expect(await readChanged((xml) => ({ [SHEET]: xml.replace("<sheetData>", `${pieces}$&`) }))).toBe("a\n1");
});

test("a small workbook that repeats a long text is refused as too large a table", async () => {
  const rows = Array(600).fill(["a".repeat(30_000)]);
  await expect(readChanged(() => ({}), rows)).rejects.toThrow("t.xlsx: A table may be at most 16 MB.");
});

test("a workbook's pictures count towards what it unpacks to", async () => {
  const bytes = Buffer.from(zipSync({ "xl/media/a.bmp": new Uint8Array(1) }, { level: 0 }));
  const UNPACKED_SIZE = 24;
  bytes.writeUInt32LE(2 ** 30, bytes.indexOf("PK\x01\x02") + UNPACKED_SIZE);
  await expect(textOfTableFile(new Blob([bytes]), "t.xlsx")).rejects.toThrow("It unpacks to over 128 MB");
});

test("a number that is too large for its cell's date format is refused", async () => {
  const bytes = await writeWorkbook([[{ value: "day" }], [{ value: 1e20, format: "yyyy-mm-dd" }]]).toBuffer();
  await expect(textOfTableFile(new Blob([bytes]), "days.xlsx")).rejects.toThrow("formatted as a date, but holds none");
});
