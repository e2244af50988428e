import { readFile, rename, writeFile } from "node:fs/promises";
import * as z from "zod";

/** After a crash or a power cut, the file is the old one or the new one, whole. */
export async function replaceFile(file: string, content: string | Buffer): Promise<void> {
  await writeFile(`${file}.new`, content, { mode: 0o600, flush: true });
  await rename(`${file}.new`, file);
}

/** For what the agent can do without: a file that is missing or unreadable gives `undefined`. */
export function readJson<Schema extends z.ZodType>(
  file: string,
  schema: Schema,
): Promise<z.output<Schema> | undefined> {
  return readFile(file, "utf8")
    .then((text) => schema.parse(JSON.parse(text)))
    .catch(() => undefined);
}
