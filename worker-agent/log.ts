import { appendFileSync, renameSync, statSync } from "node:fs";

const MOST_BYTES = 1024 ** 2;
let file: string | undefined;

/** For where nothing keeps standard error. A full file becomes `.old`, and a new one is begun. */
export function alsoLogTo(path: string): void {
  file = path;
}

export function log(message: string): void {
  process.stderr.write(`${new Date().toISOString()} ${message}\n`);
  logToFile(message);
}

export function logToFile(message: string): void {
  if (!file) return;
  try {
    appendFileSync(file, `${new Date().toISOString()} ${message}\n`);
    if (statSync(file).size > MOST_BYTES) renameSync(file, `${file}.old`);
  } catch {
    // A full disk is no reason to stop.
  }
}
