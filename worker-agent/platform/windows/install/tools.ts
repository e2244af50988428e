import { spawnSync } from "node:child_process";
import { Fatal } from "../../../errors";
import { systemProgram } from "../places";

function attempt(tool: string, args: string[]): string | undefined {
  const { status, stdout, stderr, error } = spawnSync(systemProgram(`${tool}.exe`), args, {
    encoding: "utf8",
    windowsHide: true,
  });
  return status === 0 ? undefined : (error?.message ?? `${stderr}${stdout}`.trim());
}

/** Runs one of Windows's own programs. */
export function runTool(tool: string, ...args: string[]): void {
  const complaint = attempt(tool, args);
  if (complaint !== undefined) throw new Fatal(`${tool} ${args[0]} failed: ${complaint}`);
}

export const succeeds = (tool: string, ...args: string[]): boolean => attempt(tool, args) === undefined;
