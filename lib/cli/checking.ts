import { hash } from "node:crypto";
import type { Stats } from "node:fs";
import { resolve } from "node:path";
import pLimit from "p-limit";
import { baseName, type FileEntry, formatBytes, invalid, LIMITS, type Plan, type Template } from "@/lib/model";
import { describeIssues, operations } from "@/lib/protocol";
import { surveyFiles } from "./local-files";
import type { Reading } from "./reading";
import { hashOfFile } from "./upload";

/**
 * Refuses what a submission would refuse at any portal, and gives the notices that it would give. What depends on the
 * pool, such as the user's limits or a site's name, is left out, since this needs no portal.
 */
export async function checkWithoutPortal(reading: Reading): Promise<string[]> {
  const [paths, plans] =
    reading.kind === "jobs"
      ? [reading.sources.map(({ path }) => path), [reading.plan]]
      : [reading.paths, [...reading.plans.values()]];
  const { found, notices } = surveyFiles(reading.folder, paths, plans);
  const files = await entriesOf(reading.folder, found);
  if (reading.kind === "workflow") await checkWorkflow(reading.file, files, plans);
  else if (reading.plan.size > 0) await checkBatch(reading.template, files);
  return notices;
}

/**
 * True hashes could take minutes to work out. The checks use them only to tell whether two inputs of one name are the same
 * file, so any other file gets a hash of its path.
 */
async function entriesOf(root: string, found: Map<string, Stats>): Promise<FileEntry[]> {
  const keyOf = (path: string, stats: Stats): string => `${stats.size} ${baseName(path)}`;
  const counts = new Map<string, number>();
  for (const [path, stats] of found) counts.set(keyOf(path, stats), (counts.get(keyOf(path, stats)) ?? 0) + 1);
  return pLimit(8).map(found, async ([path, stats]): Promise<FileEntry> => {
    if (stats.isDirectory()) return { kind: "folder", path };
    const hasTwin = (counts.get(keyOf(path, stats)) ?? 0) > 1;
    const digest = hasTwin ? await hashOfFile(resolve(root, path), stats.size) : hash("sha256", path);
    return { kind: "file", path, hash: digest, sizeBytes: stats.size, executable: false };
  });
}

async function checkWorkflow(file: string, files: FileEntry[], plans: Plan[]): Promise<void> {
  checkRequest("submitWorkflow", { file, files });
  const { tryNodes } = await import("@/lib/sim");
  tryNodes(plans);
}

async function checkBatch(template: Template, files: FileEntry[]): Promise<void> {
  checkRequest("submitBatch", { template, files });
  // Loaded only now, so that the other commands start without the engine.
  const { trySubmission } = await import("@/lib/sim");
  trySubmission(template, files);
}

function checkRequest(name: "submitBatch" | "submitWorkflow", body: object): void {
  if (Buffer.byteLength(JSON.stringify(body)) > LIMITS.requestBytes)
    throw invalid(`The description and its list of files are over ${formatBytes(LIMITS.requestBytes)}.`);
  const { error } = operations[name].body.safeParse(body);
  if (error) throw invalid(describeIssues(error, body));
}
