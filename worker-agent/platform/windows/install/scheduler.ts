import { existsSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { programFolder, systemRoot } from "../places";
import { runTool, succeeds } from "./tools";

/** Replaces any task of that name. */
export function registerTask(name: string, xml: string): void {
  // It says what SYSTEM will run, so it must not pass through a folder that others can write to.
  const file = join(programFolder(), "task.xml");
  writeFileSync(file, `\ufeff${xml}`, "utf16le");
  try {
    runTool("schtasks", "/create", "/tn", name, "/xml", file, "/f");
  } finally {
    rmSync(file);
  }
}

/** If this fails, as for the helper when nobody is signed in, the task's own triggers start it. */
export const startTask = (name: string): void => void succeeds("schtasks", "/run", "/tn", name);

export function removeTask(name: string): void {
  // schtasks fails alike for a task that is not there and for one that it may not remove.
  if (existsSync(join(systemRoot(), "System32", "Tasks", name))) runTool("schtasks", "/delete", "/tn", name, "/f");
}
