// Which machines can start a job's program at all.

import { type Expr, references, printExpr } from "@/lib/classad";
import { parseSetting } from "./expressions";
import type { JobSettings } from "./job-settings";
import { readExecutable } from "./transfers";

export const SYSTEMS = ["windows", "unix"] as const;
export type System = (typeof SYSTEMS)[number];

/** Linux programs are often called a.exe too, so only the first bytes of such a file can tell. */
export const isAmbiguousProgram = (path: string): boolean => /\.(exe|com)$/i.test(path);

const CLAUSES: Record<System, string> = { windows: 'OpSys == "WINDOWS"', unix: 'OpSys =!= "WINDOWS"' };

/** Nothing, for a program that any system might have, such as `python3`. */
function systemOf(job: JobSettings): System | undefined {
  const { path, transferred } = readExecutable(job);
  if (path.includes("$$(")) return undefined;
  if (/\.(bat|cmd|ps1)$/i.test(path)) return "windows";
  if (transferred) return isAmbiguousProgram(path) ? job.plan.template.systems?.[path] : "unix";
  if (path.startsWith("/")) return "unix";
  return isAmbiguousProgram(path) || path.includes("\\") ? "windows" : undefined;
}

/** As in HTCondor, requirements that say nothing of the system get a clause for it. */
export function readRequirements(job: JobSettings): Expr | undefined {
  const [own, system] = [job.expression("requirements"), systemOf(job)];
  if (!system) return own;
  if (!own) return parseSetting(CLAUSES[system]);
  const { target, bare } = references(own);
  if ([...target, ...bare].some((key) => key.startsWith("opsys"))) return own;
  return parseSetting(`(${printExpr(own, "submit")}) && ${CLAUSES[system]}`);
}

export const isSystemClause = (text: string): boolean => Object.values(CLAUSES).includes(text);
