import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import type { ClassAd } from "@/lib/classad";
import { findProgram } from "../programs.mjs";

export const NO_LIBRARY =
  "HTCondor's library is left out: it needs g++, and conda-forge's htcondor, which the tests install.";

export const textOfAd = (ad: ClassAd): string =>
  `[ ${Object.entries(ad.toTexts())
    .map(([name, text]) => `${name} = ${text}`)
    .join("; ")} ]`;

/** Compiles and runs `classad.cpp`. Gives the seconds of one round, and what it found. */
export function runLibrary(
  mode: "match" | "search",
  ads: { jobs: string[]; machines: string[] },
  seconds = 0,
): { seconds: number; answers: string } | undefined {
  const [submit, compiler] = [findProgram("condor_submit"), findProgram("g++")];
  if (!submit || !compiler) return undefined;
  const [prefix, folder] = [dirname(dirname(submit)), mkdtempSync(join(tmpdir(), "gleaner-bench-"))];
  const [program, libraries] = [join(folder, "classad"), join(prefix, "lib")];
  try {
    execFileSync(compiler, [
      ...["-O2", "-std=c++20", join(import.meta.dirname, "classad.cpp"), "-o", program],
      ...[`-I${join(prefix, "include")}`, `-L${libraries}`, `-Wl,-rpath,${libraries}`, "-lclassad"],
    ]);
    for (const [name, lines] of Object.entries(ads)) writeFileSync(join(folder, name), lines.join("\n"));
    const output = execFileSync(program, [mode, "jobs", "machines", String(seconds)], {
      cwd: folder,
      encoding: "utf8",
    });
    const [took, answers = ""] = output.split("\n");
    return { seconds: Number(took), answers: answers.trim() };
  } finally {
    rmSync(folder, { recursive: true });
  }
}
