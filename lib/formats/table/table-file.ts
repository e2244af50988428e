import Papa from "papaparse";
import { formatBytes, invalid, isRefusal, LIMITS, Refusal, someOf } from "@/lib/model";
import { checkWorkbookSize } from "./workbook-size";

const tooLarge = (name: string): Refusal =>
  new Refusal("too-large", `${name}: A table may be at most ${formatBytes(LIMITS.descriptionBytes)}.`);

function textOfCell(cell: unknown): string {
  if (cell instanceof Date && Number.isNaN(cell.getTime()))
    throw invalid("A cell is formatted as a date, but holds none.");
  if (cell instanceof Date) return cell.toISOString().replace(/(T00:00:00)?\.\d+Z$/, "");
  // A spreadsheet shows 15 digits, and hides what arithmetic has left beyond them.
  if (typeof cell === "number") return String(Number.isInteger(cell) ? cell : Number(cell.toPrecision(15)));
  return typeof cell === "boolean" ? String(cell).toUpperCase() : typeof cell === "string" ? cell : "";
}

async function textOfWorkbook(file: Blob, name: string): Promise<string> {
  const { default: readWorkbook } = await import("read-excel-file/universal");
  const reading = checkWorkbookSize(file, name).then(() => readWorkbook(file));
  const sheets = await reading.catch((error: unknown) => {
    if (isRefusal(error)) throw error;
    throw invalid("It is not a workbook that can be read. Save it as .xlsx, without a password, or as CSV.", name);
  });
  const filled = sheets.filter(({ data }) => data.length > 0);
  if (filled.length > 1)
    throw invalid(
      `It has several sheets (${someOf(filled.map(({ sheet }) => sheet))}). Copy the cells that you want, and paste them here.`,
      name,
    );
  const rows = filled[0]?.data.map((row) => row.map(textOfCell)) ?? [];
  // A workbook stores a text once, however many cells have it.
  let characters = 0;
  for (const row of rows) for (const cell of row) characters += cell.length;
  if (characters > LIMITS.descriptionBytes) throw tooLarge(name);
  return Papa.unparse(rows, { newline: "\n" });
}

/** A CSV file or a workbook, as text for `readTable`. */
export async function textOfTableFile(file: Blob, name: string): Promise<string> {
  if (file.size > LIMITS.descriptionBytes) throw tooLarge(name);
  const text = await (/\.(xls[xmb]?|ods)$/i.test(name) ? textOfWorkbook(file, name) : file.text());
  if (!text.trim()) throw invalid("It is empty.", name);
  if (/[\0\ufffd]/.test(text)) throw invalid('It is not UTF-8 text. Save it as "CSV UTF-8" or as .xlsx.', name);
  return text;
}
