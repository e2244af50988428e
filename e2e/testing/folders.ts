import { chmodSync, mkdirSync, mkdtempSync, readFileSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";

export const ROOT = join(import.meta.dirname, "..", "..");

/** Others may pass through it, since tests run servers and agents under other uids. */
export function scratchFolder() {
  const folder = mkdtempSync(join(tmpdir(), "gleaner-test-"));
  chmodSync(folder, 0o711);
  return folder;
}

/** A name that ends in `/` is an empty folder, and a text that starts with `#!` is executable. */
export function writeFiles(folder, files) {
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(join(folder, path.endsWith("/") ? path : dirname(path)), { recursive: true });
    const mode = typeof content === "string" && content.startsWith("#!") ? 0o755 : 0o644;
    if (!path.endsWith("/")) writeFileSync(join(folder, path), content, { mode });
  }
  return folder;
}

export const textIn = (...parts) => readFileSync(join(...parts), "utf8");

export const range = (length) => Array.from({ length }, (_, index) => index);
