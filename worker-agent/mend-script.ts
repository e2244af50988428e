import { open, readFile, stat, writeFile } from "node:fs/promises";

const LARGEST_SCRIPT_BYTES = 16 * 1024 ** 2;

/** Gives a script that was saved on Windows the line endings that Linux needs. Says whether it had to. */
export async function mendScript(file: string): Promise<boolean> {
  if (process.platform === "win32") return false;
  const handle = await open(file, "r");
  const { buffer, bytesRead } = await handle.read(Buffer.alloc(512), 0, 512, 0).finally(() => handle.close());
  // Latin-1 keeps every byte as it is, whatever the script's encoding.
  const start = buffer.toString("latin1", 0, bytesRead);
  const isScript = /^(\xef\xbb\xbf)?#!/.test(start) || /\.(ba)?sh$/i.test(file);
  if (!isScript || !/^\xef\xbb\xbf|^[^\n]*\r\n/.test(start) || (await stat(file)).size > LARGEST_SCRIPT_BYTES)
    return false;

  const text = await readFile(file, "latin1");
  if (text.includes("\0")) return false; // An installer with an archive behind its script.
  await writeFile(file, text.replace(/^\xef\xbb\xbf/, "").replaceAll("\r\n", "\n"), "latin1");
  return true;
}
