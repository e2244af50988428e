import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import type { Readable } from "node:stream";
import { build } from "esbuild";

/** Cases are numbered, and go round the targets. */
export interface Assignment {
  seed: number;
  /** Of CPU time. */
  secondsPerCase: number;
  from: number;
  to?: number;
  until?: number;
  only?: string[];
  /** Prints each input. */
  shows?: boolean;
}

export type Note =
  | { kind: "began"; number: number; target: string; round: number }
  | { kind: "result" | "refusal" }
  | { kind: "fault"; fault: string };

export interface Findings {
  counts: Map<string, { result: number; refusal: number; fault: number }>;
  faults: { target: string; round: number; fault: string }[];
}

const ROOT = join(import.meta.dirname, "../..");
const HEAP_MEGABYTES = 512;

/** Runs the cases, and starts a new process after each that crashes, stalls or runs out of memory. */
export async function fuzz(assignment: Assignment): Promise<Findings> {
  const folder = await mkdtemp(join(tmpdir(), "gleaner-fuzz-"));
  const findings: Findings = { counts: new Map(), faults: [] };
  try {
    await build({
      entryPoints: [join(import.meta.dirname, "child.ts")],
      outfile: join(folder, "child.mjs"),
      ...{ bundle: true, platform: "node", format: "esm" },
      banner: { js: 'const require = (await import("node:module")).createRequire(import.meta.url);' },
    });
    for (let from: number | undefined = assignment.from; from !== undefined;)
      from = await runChild(folder, { ...assignment, from }, findings);
    return findings;
  } finally {
    await rm(folder, { recursive: true });
  }
}

/** Gives the case to go on from, if the process did not reach the end. */
async function runChild(
  folder: string,
  assignment: Assignment,
  { counts, faults }: Findings,
): Promise<number | undefined> {
  const child = spawn(
    process.execPath,
    [`--max-old-space-size=${HEAP_MEGABYTES}`, join(folder, "child.mjs"), JSON.stringify(assignment)],
    { cwd: ROOT, env: { ...process.env, FUZZ_FOLDER: folder }, stdio: ["ignore", "inherit", "pipe", "pipe"] },
  );
  // By the wall clock, and so with room for a busy machine.
  const stallSeconds = 4 * assignment.secondsPerCase;
  const closed = once(child, "close");
  const stall = setTimeout(() => child.kill("SIGKILL"), stallSeconds * 1000);
  let errors = "";
  let current: Extract<Note, { kind: "began" }> | undefined;
  child.stderr?.on("data", (chunk: Buffer) => (errors += chunk.toString()));
  const record = (note: Exclude<Note, { kind: "began" }>): void => {
    if (!current) throw new Error(errors);
    const { target, round } = current;
    const count = counts.get(target) ?? { result: 0, refusal: 0, fault: 0 };
    counts.set(target, { ...count, [note.kind]: count[note.kind] + 1 });
    if (note.kind === "fault") faults.push({ target, round, fault: note.fault });
  };
  for await (const line of createInterface(child.stdio[3] as Readable)) {
    const note = JSON.parse(line) as Note;
    if (note.kind === "began") current = note;
    else record(note);
    stall.refresh();
  }
  await closed;
  clearTimeout(stall);
  if (child.exitCode === 0) return undefined;
  const cause = errors.includes("heap out of memory")
    ? `It needs over ${HEAP_MEGABYTES} MB`
    : `It crashed\n${errors.slice(-1_500)}`;
  record({ kind: "fault", fault: child.killed ? `It had not ended after ${stallSeconds} s` : cause });
  return (current?.number ?? 0) + 1;
}
