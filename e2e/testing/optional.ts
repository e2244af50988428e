import { findProgram } from "../../scripts/programs.mjs";

/** Whether to skip a test for want of an outside program, or of root. CI skips nothing. */
export function lacks(...names) {
  const has = (name) => (name === "root" ? process.getuid?.() === 0 : findProgram(name) !== undefined);
  return process.env.CI !== "true" && !names.every(has);
}
